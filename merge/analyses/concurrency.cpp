#include "analyses/concurrency.hpp"

#include "analyses/work_in_order.hpp"
#include "base/flat_map.hpp"

namespace tcmpi::analyses {
namespace {

/// Counts intervals that come in the order of their starts, each of them with the ones that
/// prolong it.
class Device {
 public:
  explicit Device(Nanos elapsed) : times_{elapsed} {}

  /// `stream` is where the stream's latest end is kept.
  void add(Interval span, std::size_t stream, std::vector<Nanos>& stream_ends) {
    advance(span.start, stream_ends);
    if (stream_ends[stream] <= span.start) ends_.emplace(span.end, stream);
    stream_ends[stream] = std::max(stream_ends[stream], span.end);
  }

  std::vector<Nanos> finish(const std::vector<Nanos>& stream_ends) {
    advance(INT64_MAX, stream_ends);
    return std::move(times_);
  }

 private:
  using End = std::pair<Nanos, std::size_t>;

  void advance(Nanos to, const std::vector<Nanos>& stream_ends) {
    while (!ends_.empty() && ends_.top().first <= to) {
      const auto [end, stream] = ends_.top();
      count_until(end);
      ends_.pop();
      if (stream_ends[stream] > end) ends_.emplace(stream_ends[stream], stream);
    }
    count_until(to);
  }

  void count_until(Nanos time) {
    if (!ends_.empty() && time > now_) {
      times_.resize(std::max(times_.size(), ends_.size() + 1));
      times_[ends_.size()] += time - now_;
      times_[0] -= time - now_;
    }
    now_ = time;
  }

  Nanos now_ = 0;
  std::priority_queue<End, std::vector<End>, std::greater<>> ends_;  ///< one for each busy stream
  std::vector<Nanos> times_;
};

}  // namespace

std::vector<std::vector<Nanos>> measure_stream_concurrency(const Scope& scope) {
  std::vector<Device> devices(scope.rows<timeline::Device>().size(), Device(scope.elapsed()));
  FlatMap<std::tuple<Rank, timeline::RowId, std::uint32_t, std::uint32_t>, bool> streams;
  std::vector<Nanos> stream_ends;
  for_each_work(scope, {}, [&](const Work& work) {
    const std::size_t stream =
        streams.position_of({work.rank, work.device, work.context, work.stream});
    if (stream == stream_ends.size()) stream_ends.push_back(0);
    devices[work.device].add(work.span, stream, stream_ends);
  });
  std::vector<std::vector<Nanos>> times;
  times.reserve(devices.size());
  for (Device& device : devices) times.push_back(device.finish(stream_ends));
  return times;
}

}  // namespace tcmpi::analyses
