#include "analyses/gpu_time.hpp"

#include <functional>
#include <set>

namespace tcmpi::analyses {
namespace {

using timeline::no_row;
using timeline::RowId;

bool is_nccl(std::string_view kernel) {
  if (kernel.starts_with("void ")) kernel.remove_prefix(5);
  return kernel.starts_with("ncclDevKernel") || kernel.starts_with("ncclKernel") ||
         kernel.starts_with("ncclSymk") || kernel.starts_with("ncclSymDevKernel");
}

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
  return ranks;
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
    add(kernel, is_nccl(scope.timeline().text(kernel.name)) ? &Lane::nccl : &Lane::compute);
  }
  for (const timeline::Copy& copy : scope.rows<timeline::Copy>()) {
    add(copy, copy.kind == record::CopyKind::memset ? &Lane::memsets : &Lane::copies);
  }
  if (scope.rows<timeline::Kernel>().empty() && lanes.empty()) return {};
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
  return std::all_of(lanes.begin(), lanes.end(), std::mem_fn(&Lane::whole));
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
