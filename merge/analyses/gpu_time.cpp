#include "analyses/gpu_time.hpp"

#include <functional>
#include <set>

#include "base/flat_map.hpp"
#include "parallel/tasks.hpp"

namespace tcmpi::analyses {
namespace {

using timeline::no_row;
using timeline::RowId;

std::vector<TimeSet> mpi_in_flight(const Scope& scope) {
  std::vector<TimeSet> ranks(scope.rows<timeline::Process>().size());
  const auto& calls = scope.rows<timeline::MpiCall>();
  const auto add = [&](RowId posted, RowId completed) {
    if (posted == no_row) return;
    const Interval span{calls[posted].start,
                        end_of(calls[completed != no_row ? completed : posted])};
    ranks[calls[posted].rank].add(span.within(scope.window()));
  };
  for (const timeline::Message& message : scope.rows<timeline::Message>()) {
    add(message.send_call, message.send_end_call);
    add(message.receive_call, message.receive_end_call);
  }
  for (const auto& part : scope.rows<timeline::CollectivePart>()) add(part.call, part.end_call);
  for (const auto& access : scope.rows<timeline::OneSided>()) add(access.call, no_row);
  return ranks;
}

void keep_recorded_time(const Scope& scope, Lane& lane) {
  if (scope.rows<timeline::Pause>().empty()) return;
  const TimeSet recorded = scope.recorded_time(lane.rank);
  for (TimeSet* time : {&lane.compute, &lane.nccl, &lane.copies, &lane.memsets}) {
    *time = *time & recorded;
  }
  for (auto& stream : lane.streams) stream.second = stream.second & recorded;
  lane.whole = lane.whole && recorded.pieces() > 0;
}

GpuTime time_of(const TimeSet& compute, const TimeSet& nccl, const TimeSet& copies) {
  const Nanos computing = compute.length();
  const TimeSet others = nccl | copies;
  return {computing, computing + nccl.length() - nccl.length_in_common(compute),
          computing + others.length() - others.length_in_common(compute)};
}

void measure(const Scope& scope, const TimeSet& all_mpi, Lane& lane) {
  keep_recorded_time(scope, lane);
  const bool pauses = !scope.rows<timeline::Pause>().empty();
  const TimeSet recorded_mpi = pauses ? all_mpi & scope.recorded_time(lane.rank) : TimeSet();
  const TimeSet& mpi = pauses ? recorded_mpi : all_mpi;
  const auto hiding_of = [&](const TimeSet& time) {
    return Hiding{time.length(), time.length_in_common(lane.compute)};
  };
  lane.busy = time_of(lane.compute, lane.nccl, lane.copies | lane.memsets);
  lane.of_mpi = hiding_of(mpi);
  lane.of_copies = hiding_of(lane.copies);
  lane.of_nccl = hiding_of(lane.nccl);
  const TimeSet on_gpu = lane.copies | lane.nccl;
  lane.of_all = on_gpu.pieces() > 0 ? hiding_of(mpi | on_gpu) : lane.of_mpi;
}

using Lanes = std::map<std::pair<Rank, RowId>, Lane>;

Lanes collect_work(const Scope& scope) {
  Lanes lanes;
  FlatMap<std::tuple<Rank, RowId, std::uint32_t, std::uint32_t>, std::pair<Lane*, TimeSet*>> known;
  const auto add = [&](const auto& work, TimeSet Lane::*kind) {
    if (!scope.has_rank(work.rank) || work.device == no_row) return;
    auto& [lane, stream] = known[{work.rank, work.device, work.context, work.stream}];
    if (lane == nullptr) {
      lane = &lanes[{work.rank, work.device}];
      stream = &lane->streams[{work.context, work.stream}];
    }
    const Interval span = interval_of(work).within(scope.window());
    (lane->*kind).add(span);
    stream->add(span);
  };
  for (const timeline::Kernel& kernel : scope.rows<timeline::Kernel>()) {
    add(kernel, scope.is_nccl_kernel(kernel.name) ? &Lane::nccl : &Lane::compute);
  }
  for (const timeline::Copy& copy : scope.rows<timeline::Copy>()) {
    add(copy, copy.kind == record::CopyKind::memset ? &Lane::memsets : &Lane::copies);
  }
  for (const timeline::GpuTotal& total : scope.rows<timeline::GpuTotal>()) {
    if (scope.has_rank(total.rank) && total.device != no_row) {
      lanes[{total.rank, total.device}].total = &total;
    }
  }
  return lanes;
}

}  // namespace

std::vector<Lane> measure_gpu_time(const Scope& scope) {
  if (!scope.timeline().has_gpu_work() && scope.rows<timeline::Copy>().empty()) return {};
  Lanes lanes;
  std::vector<TimeSet> mpi;
  parallel::side_by_side(
      {[&] { mpi = mpi_in_flight(scope); }, [&] { lanes = collect_work(scope); }});
  if (!scope.timeline().has_gpu_work() && lanes.empty()) return {};
  std::set<Rank> working;
  for (const auto& lane : lanes) working.insert(lane.first.first);
  for (const timeline::Stream& stream : scope.rows<timeline::Stream>()) {
    if (scope.has_rank(stream.rank) && stream.device != no_row && !working.contains(stream.rank)) {
      lanes.try_emplace({stream.rank, stream.device});
    }
  }

  std::vector<Lane> list;
  for (auto& [key, lane] : lanes) {
    std::tie(lane.rank, lane.device) = key;
    const timeline::Process& process = scope.rows<timeline::Process>()[lane.rank];
    lane.whole = process.cuda_is_whole();
    lane.mpi_known = scope.knows_all_mpi_of(process);
    list.push_back(std::move(lane));
  }
  // Sets sort themselves when first read, which must not be by several threads at once.
  parallel::for_each(mpi.size(), [&](std::size_t rank) { std::ignore = mpi[rank].intervals(); });
  parallel::for_each(list.size(), [&](std::size_t index) {
    measure(scope, mpi[list[index].rank], list[index]);
    for (const auto& stream : list[index].streams) std::ignore = stream.second.intervals();
  });
  return list;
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

std::optional<GpuTime> busy_time(const std::vector<const Lane*>& lanes) {
  if (lanes.size() == 1 && lanes[0]->whole && lanes[0]->total != nullptr) {
    const timeline::GpuTotal& total = *lanes[0]->total;
    if (total.copies == timeline::unknown_time) return std::nullopt;
    const Nanos kernels = total.compute + total.nccl;
    return GpuTime{total.compute, kernels, kernels + total.copies};
  }
  if (!are_whole(lanes)) return std::nullopt;
  if (lanes.size() == 1) return lanes[0]->busy;
  TimeSet compute;
  TimeSet nccl;
  TimeSet copies;
  for (const Lane* lane : lanes) {
    compute.add(lane->compute);
    nccl.add(lane->nccl);
    copies.add(lane->copies | lane->memsets);
  }
  return time_of(compute, nccl, copies);
}

Overlap measure_overlap(const std::vector<const Lane*>& lanes) {
  Overlap overlap;
  if (!are_whole(lanes)) return overlap;
  const auto hidden_share = [&](Hiding Lane::*communication,
                                std::optional<Nanos>* exposed = nullptr) {
    Nanos hidden = 0;
    Nanos total = 0;
    for (const Lane* lane : lanes) {
      hidden += (lane->*communication).hidden;
      total += (lane->*communication).total;
    }
    if (exposed != nullptr) *exposed = total - hidden;
    return tables::ratio(hidden, total);
  };
  overlap.copies = hidden_share(&Lane::of_copies);
  overlap.nccl = hidden_share(&Lane::of_nccl);
  if (!std::all_of(lanes.begin(), lanes.end(), std::mem_fn(&Lane::mpi_known))) return overlap;
  overlap.mpi = hidden_share(&Lane::of_mpi);
  overlap.all = hidden_share(&Lane::of_all, &overlap.exposed);
  return overlap;
}

}  // namespace tcmpi::analyses
