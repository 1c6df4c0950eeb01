#include "analyses/gpu_time.hpp"

#include <deque>
#include <functional>
#include <numeric>

#include "analyses/work_in_order.hpp"
#include "base/flat_map.hpp"
#include "parallel/tasks.hpp"

namespace tcmpi::analyses {
namespace {

using timeline::no_row;
using timeline::RowId;

/// Takes work in the order of its starts. All that it has taken began by `now_`, so from then on
/// each kind runs without a break up to its latest end.
class Gauge {
 public:
  void add(const Work& work) {
    Nanos& until = until_[work.kind];
    if (work.span.start > until) advance(work.span.start);
    until = std::max(until, work.span.end);
  }

  GpuTime finish() {
    advance(INT64_MAX);
    return time_;
  }

 private:
  void advance(Nanos to) {
    const auto run = [&](Work::Kind kind) { return std::clamp(until_[kind], now_, to) - now_; };
    const Nanos compute = run(Work::compute);
    const Nanos nccl = run(Work::nccl);
    const Nanos copies = run(Work::copy);
    const Nanos mpi = run(Work::mpi);
    const auto add_to = [&](Hiding& hiding, Nanos length) {
      hiding.total += length;
      hiding.hidden += std::min(length, compute);
    };
    time_.compute += compute;
    time_.kernels += std::max(compute, nccl);
    time_.active += std::max({compute, nccl, copies, run(Work::memset)});
    add_to(time_.mpi, mpi);
    add_to(time_.copies, copies);
    add_to(time_.nccl, nccl);
    add_to(time_.communication, std::max({mpi, copies, nccl}));
    now_ = to;
  }

  Nanos now_ = 0;
  std::array<Nanos, Work::kinds> until_{};
  GpuTime time_;
};

/// Those of each lane. One that is alone on its rank or its device needs no second gauge for that.
class Gauges {
 public:
  Gauges(const Scope& scope, const std::vector<Lane>& lanes)
      : first_of_rank_(scope.rows<timeline::Process>().size() + 1) {
    std::vector<int> lanes_of_device(scope.rows<timeline::Device>().size());
    for (const Lane& lane : lanes) {
      ++first_of_rank_[lane.rank + 1];
      ++lanes_of_device[lane.device];
    }
    std::map<Rank, Gauge*> ranks;
    std::map<RowId, Gauge*> devices;
    const auto shared = [&](Gauge*& gauge) {
      return gauge != nullptr ? gauge : gauge = &shared_.emplace_back();
    };
    for (const Lane& lane : lanes) {
      lanes_.push_back(
          {lane.device, first_of_rank_[lane.rank + 1] > 1 ? shared(ranks[lane.rank]) : nullptr,
           lanes_of_device[lane.device] > 1 ? shared(devices[lane.device]) : nullptr, Gauge()});
    }
    std::partial_sum(first_of_rank_.begin(), first_of_rank_.end(), first_of_rank_.begin());
  }

  void add(const Work& work) {
    for (std::size_t at = first_of_rank_[work.rank]; at < first_of_rank_[work.rank + 1]; ++at) {
      OfLane& lane = lanes_[at];
      if (work.kind != Work::mpi && work.device != lane.device) continue;
      lane.own.add(work);
      if (lane.of_rank != nullptr) lane.of_rank->add(work);
      if (lane.of_device != nullptr && work.kind != Work::mpi) lane.of_device->add(work);
    }
  }

  void finish(std::vector<Lane>& lanes) {
    for (std::size_t at = 0; at < lanes.size(); ++at) {
      OfLane& gauges = lanes_[at];
      const GpuTime own = lanes[at].own = gauges.own.finish();
      lanes[at].of_rank = gauges.of_rank != nullptr ? gauges.of_rank->finish() : own;
      lanes[at].of_device = gauges.of_device != nullptr ? gauges.of_device->finish() : own;
    }
  }

 private:
  struct OfLane {
    RowId device;
    Gauge* of_rank;
    Gauge* of_device;
    Gauge own;
  };

  std::vector<std::size_t> first_of_rank_;
  std::vector<OfLane> lanes_;
  std::deque<Gauge> shared_;
};

std::vector<Lane> find_lanes(const Scope& scope) {
  const auto& processes = scope.rows<timeline::Process>();
  FlatMap<std::pair<Rank, RowId>, const timeline::GpuTotal*> used;
  const auto has_lane = [&](const auto& row) {
    return scope.has_rank(row.rank) && row.device != no_row;
  };
  const auto add_all = [&](const auto& rows) {
    for (const auto& row : rows) {
      if (has_lane(row)) used.position_of({row.rank, row.device});
    }
  };
  add_all(scope.rows<timeline::Kernel>());
  add_all(scope.rows<timeline::Copy>());
  for (const timeline::GpuTotal& total : scope.rows<timeline::GpuTotal>()) {
    if (has_lane(total)) used[{total.rank, total.device}] = &total;
  }
  if (!scope.timeline().has_gpu_work() && used.size() == 0) return {};
  std::vector<bool> works(processes.size());
  for (const auto& lane : used) works[lane.first.first] = true;
  for (const timeline::Stream& stream : scope.rows<timeline::Stream>()) {
    if (has_lane(stream) && !works[stream.rank]) used.position_of({stream.rank, stream.device});
  }

  const bool pauses = !scope.rows<timeline::Pause>().empty();
  std::vector<Lane> lanes;
  for (const auto& [key, total] : used) {
    Lane& lane = lanes.emplace_back();
    std::tie(lane.rank, lane.device) = key;
    lane.whole = processes[lane.rank].cuda_is_whole() &&
                 (!pauses || scope.recorded_time(lane.rank).pieces() > 0);
    lane.mpi_known = scope.knows_all_mpi_of(processes[lane.rank]);
    lane.total = total;
  }
  std::ranges::sort(lanes, {}, [](const Lane& lane) { return std::pair(lane.rank, lane.device); });
  return lanes;
}

}  // namespace

std::vector<Lane> measure_gpu_time(const Scope& scope) {
  if (!scope.timeline().has_gpu_work() && scope.rows<timeline::Copy>().empty()) return {};
  std::vector<Lane> lanes;
  std::vector<Nanos> completions;
  parallel::side_by_side(
      {[&] { completions = find_completions(scope); }, [&] { lanes = find_lanes(scope); }});
  Gauges gauges(scope, lanes);
  for_each_work(scope, completions, [&](const Work& work) { gauges.add(work); });
  gauges.finish(lanes);
  return lanes;
}

std::map<RowId, std::vector<const Lane*>> by_device(const std::vector<Lane>& lanes) {
  std::map<RowId, std::vector<const Lane*>> devices;
  for (const Lane& lane : lanes) devices[lane.device].push_back(&lane);
  return devices;
}

bool are_whole(const std::vector<const Lane*>& lanes) {
  return std::all_of(lanes.begin(), lanes.end(),
                     [](const Lane* lane) { return lane->whole && lane->total == nullptr; });
}

std::optional<GpuTime> busy_time(const std::vector<const Lane*>& lanes, GpuTime Lane::*whole) {
  if (lanes.size() == 1 && lanes[0]->whole && lanes[0]->total != nullptr) {
    const timeline::GpuTotal& total = *lanes[0]->total;
    if (total.copies == timeline::unknown_time) return std::nullopt;
    const Nanos kernels = total.compute + total.nccl;
    return GpuTime{total.compute, kernels, kernels + total.copies};
  }
  if (!are_whole(lanes)) return std::nullopt;
  return lanes.empty() ? GpuTime() : lanes[0]->*whole;
}

Overlap measure_overlap(const std::vector<const Lane*>& lanes) {
  Overlap overlap;
  if (!are_whole(lanes)) return overlap;
  const auto hidden_share = [&](Hiding GpuTime::*communication,
                                std::optional<Nanos>* exposed = nullptr) {
    Nanos hidden = 0;
    Nanos total = 0;
    for (const Lane* lane : lanes) {
      hidden += (lane->own.*communication).hidden;
      total += (lane->own.*communication).total;
    }
    if (exposed != nullptr) *exposed = total - hidden;
    return tables::ratio(hidden, total);
  };
  overlap.copies = hidden_share(&GpuTime::copies);
  overlap.nccl = hidden_share(&GpuTime::nccl);
  if (!std::all_of(lanes.begin(), lanes.end(), std::mem_fn(&Lane::mpi_known))) return overlap;
  overlap.mpi = hidden_share(&GpuTime::mpi);
  overlap.all = hidden_share(&GpuTime::communication, &overlap.exposed);
  return overlap;
}

}  // namespace tcmpi::analyses
