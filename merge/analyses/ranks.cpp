#include "analyses/analysis.hpp"
#include "analyses/tensor_time.hpp"

namespace tcmpi::analyses {
namespace {

using tables::Unavailable;
using tables::Unit;
using tables::Value;

Value known(Nanos time) { return time != timeline::unknown_time ? Value(time) : Unavailable{}; }

Value ending_of(const timeline::Process& process) {
  switch (process.ending) {
    case timeline::Ending::exited:
      return "exit " + std::to_string(process.exit_code);
    case timeline::Ending::signalled:
      return "signal " + std::to_string(process.exit_code);
    case timeline::Ending::missing:
      return "missing";
    case timeline::Ending::left_out:
      return "left out";
    default:
      return "unknown";
  }
}

Value gpu_whole_until(const timeline::Process& process, const timeline::RankEnd& end) {
  if (process.cuda_is_whole()) return process.last;
  if (end.gpu_missing == timeline::unknown_time) return Unavailable{};
  return process.last - end.gpu_missing;
}

bool has_track(const Analysis& analysis, Rank rank) {
  return analysis.diagnosis && analysis.diagnosis->graph.tracked[rank];
}

std::optional<Nanos> on_path(const Analysis& analysis, Rank rank) {
  if (!has_track(analysis, rank) || analysis.diagnosis->doubt) return std::nullopt;
  return analysis.diagnosis->path.by_rank[rank];
}

}  // namespace

void add_ranks(const Analysis& analysis, tables::Report& report) {
  const Scope& scope = analysis.scope;
  const auto& processes = scope.rows<timeline::Process>();
  const bool several_clocks = std::any_of(processes.begin(), processes.end(),
                                          [](const auto& process) { return process.clock > 0; });
  const auto if_clocks = [&](const char* title) { return several_clocks ? title : ""; };
  const bool any_gpu_cut = std::any_of(processes.begin(), processes.end(), [](const auto& process) {
    return process.cuda == record::SourceState::recording;
  });
  std::vector<timeline::RankEnd> ends(processes.size(), {.gpu_missing = timeline::unknown_time});
  for (const timeline::RankEnd& end : scope.rows<timeline::RankEnd>()) ends[end.rank] = end;
  const auto named = [&](StringId id) {
    return id != 0 ? Value(scope.timeline().text(id)) : Value();
  };
  tables::Table table{
      .name = "ranks",
      .title = "Ranks",
      .columns = {{"rank", "rank"},
                  {"host", "host"},
                  {"useful_ns", "useful", Unit::nanos},
                  {"mpi_ns", "MPI", Unit::nanos},
                  {"cuda_blocked_ns", "CUDA waits", Unit::nanos},
                  {"kernel_ns", "kernels", Unit::nanos},
                  {"copy_ns", "copies", Unit::nanos},
                  {"overlap", "overlap", Unit::share},
                  {"stall_ns", "", Unit::nanos},
                  {"paused_ns", scope.rows<timeline::Pause>().empty() ? "" : "paused", Unit::nanos},
                  {"wait_ns", "waits", Unit::nanos},
                  {"critical_path_ns", "on path", Unit::nanos},
                  {"clock_offset_ns", if_clocks("clock offset"), Unit::nanos},
                  {"clock_error_ns", if_clocks("+/-"), Unit::nanos},
                  {"clock_drift_ppm", if_clocks("drift ppm")},
                  {"ending", scope.timeline().info.complete != 0 ? "" : "ending"},
                  {"tensor_core_share", "tensor", Unit::share},
                  {"unknown_code_share", "", Unit::share},
                  {"ended_in", "in"},
                  {"ended_in_ns", "for", Unit::nanos},
                  {"last_call", ""},
                  {"abort_code", ""},
                  {"gpu_whole_until_ns", any_gpu_cut ? "GPU whole until" : "", Unit::nanos},
                  {"dropped_events", ""},
                  {"unmatched_ns", "", Unit::nanos}}};
  table.weight = analysis.efficiencies.gpu ? "kernel_ns" : "useful_ns";
  const std::vector<TensorTime> tensor = tensor_time_by_rank(scope);
  auto lane = analysis.lanes.begin();
  for (const timeline::Process& process : processes) {
    if (!scope.has_rank(process.rank)) continue;
    std::vector<const Lane*> lanes;
    for (; lane != analysis.lanes.end() && lane->rank == process.rank; ++lane) {
      lanes.push_back(&*lane);
    }
    const auto busy = process.cuda_is_whole() ? busy_time(lanes, &Lane::of_rank) : std::nullopt;
    const HostTime& host = analysis.hosts[process.rank];
    const bool aligned = process.clock_error != timeline::unknown_time;
    const timeline::RankEnd& end = ends[process.rank];
    const bool in_call = end.function != 0;
    table.add({process.rank,
               process.present() ? Value(scope.timeline().text(process.host)) : Unavailable{},
               host.useful,
               host.mpi,
               host.cuda_blocked,
               busy ? Value(busy->compute) : Unavailable{},
               busy && are_whole(lanes) ? Value(busy->copies.total) : Unavailable{},
               measure_overlap(lanes).all,
               host.stalled,
               host.paused,
               wait_of(analysis, process.rank),
               on_path(analysis, process.rank),
               known(process.clock_offset),
               known(process.clock_error),
               aligned ? Value(static_cast<double>(process.clock_drift_ppb) / 1000) : Unavailable{},
               ending_of(process),
               tensor[process.rank].share(),
               tensor[process.rank].unknown_share(),
               named(end.function),
               in_call ? known(end.lasted) : Unavailable{},
               named(end.last_call),
               end.aborted != 0 ? Value(end.code) : Unavailable{},
               gpu_whole_until(process, end),
               process.present() ? Value(process.host_events_lost + process.gpu_events_lost)
                                 : Unavailable{},
               has_track(analysis, process.rank)
                   ? Value(analysis.diagnosis->loads.unmatched(process.rank))
                   : Unavailable{}});
  }
  report.tables.push_back(table);
}

}  // namespace tcmpi::analyses
