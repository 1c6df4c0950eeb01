#include "exchange.hpp"
#include "nccl_world.hpp"

namespace solver {
namespace {

using examples::check;
using examples::nccl;

class NcclExchange : public Exchange {
 public:
  NcclExchange(Place place, int width) : place_(place), width_(width), world_(place) {}

  void post(Slab& slab) override {
    check(nccl().group_start());
    for (const Side side : {top, bottom}) {
      const std::optional<int> peer = neighbour(place_, side);
      if (!peer) continue;
      check(
          nccl().send(slab.outgoing(side), width_, ncclDouble, *peer, world_.get(), slab.stream()));
      check(
          nccl().recv(slab.incoming(side), width_, ncclDouble, *peer, world_.get(), slab.stream()));
    }
    check(nccl().group_end());
  }

  /// The slab waits for its stream anyway.
  void wait() override {}

 private:
  Place place_;
  int width_;
  examples::NcclWorld world_;
};

}  // namespace

std::unique_ptr<Exchange> make_nccl_exchange(Place place, int width) {
  return std::make_unique<NcclExchange>(place, width);
}

}  // namespace solver
