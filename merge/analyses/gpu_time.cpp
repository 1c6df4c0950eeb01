#include "analyses/gpu_time.hpp"

#include <functional>
#include <set>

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
  for (TimeSet* time : {&lane.compute, &lane.nccl, &lane.copies, &lane.memsets, &lane.mpi}) {
    *time = *time & recorded;
  }
  for (auto& stream : lane.streams) stream.second = stream.second & recorded;
  lane.whole = lane.whole && recorded.pieces() > 0;
}

}  // namespace

std::vector<Lane> measure_gpu_time(const Scope& scope) {
  std::map<std::pair<Rank, RowId>, Lane> lanes;
  const auto add = [&](const auto& work, TimeSet Lane::*kind) {
    if (!scope.has_rank(work.rank) || work.device == no_row) return;
    Lane& lane = lanes[{work.rank, work.device}];
    const Interval span = interval_of(work).within(scope.window());
    (lane.*kind).add(span);
    lane.streams[{work.context, work.stream}].add(span);
  };
  for (const timeline::Kernel& kernel : scope.rows<timeline::Kernel>()) {
    add(kernel,
        record::is_nccl_kernel(scope.timeline().text(kernel.name)) ? &Lane::nccl : &Lane::compute);
  }
  for (const timeline::Copy& copy : scope.rows<timeline::Copy>()) {
    add(copy, copy.kind == record::CopyKind::memset ? &Lane::memsets : &Lane::copies);
  }
  for (const timeline::GpuTotal& total : scope.rows<timeline::GpuTotal>()) {
    if (scope.has_rank(total.rank) && total.device != no_row) {
      lanes[{total.rank, total.device}].total = &total;
    }
  }
  if (!scope.timeline().has_gpu_work() && lanes.empty()) return {};
  std::set<Rank> working;
  for (const auto& lane : lanes) working.insert(lane.first.first);
  for (const timeline::Stream& stream : scope.rows<timeline::Stream>()) {
    if (scope.has_rank(stream.rank) && stream.device != no_row && !working.contains(stream.rank)) {
      lanes.try_emplace({stream.rank, stream.device});
    }
  }

  const std::vector<TimeSet> mpi = mpi_in_flight(scope);
  std::vector<Lane> list;
  for (auto& [key, lane] : lanes) {
    std::tie(lane.rank, lane.device) = key;
    const timeline::Process& process = scope.rows<timeline::Process>()[lane.rank];
    lane.whole = process.cuda_is_whole();
    lane.mpi_known = scope.knows_all_mpi_of(process);
    lane.mpi = mpi[lane.rank];
    keep_recorded_time(scope, lane);
    list.push_back(std::move(lane));
  }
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
  TimeSet compute;
  TimeSet nccl;
  TimeSet copies;
  for (const Lane* lane : lanes) {
    compute.add(lane->compute);
    nccl.add(lane->nccl);
    copies.add(lane->copies | lane->memsets);
  }
  const TimeSet kernels = compute | nccl;
  return GpuTime{compute.length(), kernels.length(), (kernels | copies).length()};
}

Overlap measure_overlap(const std::vector<const Lane*>& lanes) {
  Overlap overlap;
  if (!are_whole(lanes)) return overlap;
  const auto hidden_share = [&](auto communication_of, std::optional<Nanos>* exposed = nullptr) {
    Nanos hidden = 0;
    Nanos total = 0;
    for (const Lane* lane : lanes) {
      const TimeSet& communication = std::invoke(communication_of, *lane);
      hidden += communication.length_in_common(lane->compute);
      total += communication.length();
    }
    if (exposed != nullptr) *exposed = total - hidden;
    return tables::ratio(hidden, total);
  };
  overlap.copies = hidden_share(&Lane::copies);
  overlap.nccl = hidden_share(&Lane::nccl);
  if (!std::all_of(lanes.begin(), lanes.end(), std::mem_fn(&Lane::mpi_known))) return overlap;
  overlap.mpi = hidden_share(&Lane::mpi);
  overlap.all = hidden_share([](const Lane& lane) { return lane.mpi | lane.copies | lane.nccl; },
                             &overlap.exposed);
  return overlap;
}

}  // namespace tcmpi::analyses
