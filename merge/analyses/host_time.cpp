#include "analyses/host_time.hpp"

#include <cmath>

namespace tcmpi::analyses {
namespace {

using record::SourceState;
using timeline::Process;

struct Busy {
  Interval alive{};
  TimeSet stalls;
  TimeSet mpi;
  TimeSet cuda;
  double polling = 0;
};

std::vector<Busy> collect(const Scope& scope) {
  const auto& processes = scope.rows<Process>();
  std::vector<Busy> ranks(processes.size());
  for (const Process& process : processes) {
    if (process.present()) {
      ranks[process.rank].alive = scope.window().within({process.first, process.last});
    }
  }
  const auto on_main_thread = [&](const auto& row) {
    return row.thread == processes[row.rank].main_thread;
  };
  const auto is_mpi_time = [&](const auto& row) {
    return on_main_thread(row) && !timeline::reads_clock(scope.timeline().text(row.function));
  };
  const auto add = [&](TimeSet Busy::*set, const auto& row) {
    (ranks[row.rank].*set).add(interval_of(row).within(ranks[row.rank].alive));
  };

  for (const timeline::MpiCall& call : scope.rows<timeline::MpiCall>()) {
    if (is_mpi_time(call)) add(&Busy::mpi, call);
  }
  for (const timeline::MpiPoll& fold : scope.rows<timeline::MpiPoll>()) {
    if (!is_mpi_time(fold)) continue;
    Busy& busy = ranks[fold.rank];
    busy.polling +=
        share_within(fold, busy.alive) * static_cast<double>(fold.inside + fold.between);
  }
  for (const timeline::CudaCall& call : scope.rows<timeline::CudaCall>()) {
    if (call.blocking != 0 && on_main_thread(call)) add(&Busy::cuda, call);
  }
  for (const timeline::Gap& gap : scope.rows<timeline::Gap>()) {
    if (gap.cause == record::GapCause::stall && on_main_thread(gap)) add(&Busy::stalls, gap);
  }
  return ranks;
}

}  // namespace

std::vector<HostTime> measure_host_time(const Scope& scope) {
  const auto& processes = scope.rows<Process>();
  const std::vector<Busy> ranks = collect(scope);
  std::vector<HostTime> times(ranks.size());
  for (const Process& process : processes) {
    const bool cut_short =
        process.ending == timeline::Ending::unknown && process.last < scope.window().end;
    if (!process.present() || !scope.has_rank(process.rank) || process.host_events_lost > 0 ||
        cut_short) {
      continue;
    }
    const Busy& busy = ranks[process.rank];
    const TimeSet stalls_or_mpi = busy.stalls | busy.mpi;
    const Nanos in_calls = (stalls_or_mpi | busy.cuda).length();
    const Nanos polling =
        std::min<Nanos>(std::llround(busy.polling), busy.alive.length() - in_calls);

    HostTime& time = times[process.rank];
    time.stalled = busy.stalls.length();
    if (process.mpi_is_whole()) time.mpi = stalls_or_mpi.length() - *time.stalled + polling;
    if (process.cuda_is_whole()) time.cuda_blocked = in_calls - stalls_or_mpi.length();
    // Any waiting that went unrecorded would pass for useful.
    const bool saw_something =
        time.mpi || time.cuda_blocked || timeline::was_recorded(process.nvtx);
    if (saw_something && scope.knows_all_mpi_of(process) &&
        (time.cuda_blocked || process.cuda == SourceState::unused)) {
      time.useful = busy.alive.length() - in_calls - polling;
    }
  }
  return times;
}

}  // namespace tcmpi::analyses
