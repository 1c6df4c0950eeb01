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

/// Reading the clock waits for nobody, and programs do it in the midst of their work.
std::vector<bool> find_clock_functions(const Strings& strings) {
  std::vector<bool> is_clock;
  for (const std::string& text : strings)
    is_clock.push_back(text == "MPI_Wtime" || text == "MPI_Wtick");
  return is_clock;
}

std::vector<Busy> collect(const Scope& scope) {
  const auto& processes = scope.rows<Process>();
  std::vector<Busy> ranks(processes.size());
  for (const Process& process : processes) {
    if (process.present())
      ranks[process.rank].alive = scope.window().within({process.first, process.last});
  }
  const std::vector<bool> is_clock = find_clock_functions(scope.timeline().strings);
  const auto on_main_thread = [&](const auto& row) {
    return row.thread == processes[row.rank].main_thread;
  };
  const auto is_mpi_time = [&](const auto& row) {
    return on_main_thread(row) && !(row.function < is_clock.size() && is_clock[row.function]);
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
    // After a loss, time that was spent in MPI would pass for useful.
    if (!process.present() || !scope.has_rank(process.rank) || process.host_events_lost > 0)
      continue;
    const Busy& busy = ranks[process.rank];
    const TimeSet stalls_or_mpi = busy.stalls | busy.mpi;
    const Nanos in_calls = (stalls_or_mpi | busy.cuda).length();
    const Nanos polling =
        std::min<Nanos>(std::llround(busy.polling), busy.alive.length() - in_calls);

    HostTime& time = times[process.rank];
    time.stalled = busy.stalls.length();
    if (timeline::was_recorded(process.mpi))
      time.mpi = stalls_or_mpi.length() - *time.stalled + polling;
    if (timeline::was_recorded(process.cuda)) time.cuda_blocked = in_calls - stalls_or_mpi.length();
    // With several ranks and no MPI in sight, the waiting for each other is not in sight either.
    const bool lone_process =
        processes.size() == 1 && process.mpi == SourceState::unused &&
        (timeline::was_recorded(process.cuda) || timeline::was_recorded(process.nvtx));
    if (time.mpi || lone_process) time.useful = busy.alive.length() - in_calls - polling;
  }
  return times;
}

}  // namespace tcmpi::analyses
