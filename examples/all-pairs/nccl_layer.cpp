#include "cuda_check.hpp"
#include "layer.hpp"
#include "nccl_world.hpp"

namespace all_pairs {
namespace {

using examples::check;
using examples::nccl;

class NcclLayer : public Layer {
 public:
  NcclLayer(Buffers& buffers, int bytes, Place place)
      : buffers_(&buffers), bytes_(bytes), world_(place) {}

  void post_receive(int from) override {
    check(nccl().recv(buffers_->incoming(), bytes_, ncclUint8, from, world_.get(),
                      buffers_->stream()));
  }

  void send(int to) override {
    check(
        nccl().send(buffers_->outgoing(), bytes_, ncclUint8, to, world_.get(), buffers_->stream()));
    check(cudaStreamSynchronize(buffers_->stream()));
  }

  void finish_receive() override { check(cudaStreamSynchronize(buffers_->stream())); }

 private:
  Buffers* buffers_;
  int bytes_;
  examples::NcclWorld world_;
};

}  // namespace

std::unique_ptr<Layer> make_nccl_layer(Buffers& buffers, int bytes, Place place) {
  return std::make_unique<NcclLayer>(buffers, bytes, place);
}

}  // namespace all_pairs
