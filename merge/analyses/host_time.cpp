#include "analyses/host_time.hpp"

#include <cmath>
#include <span>

namespace tcmpi::analyses {
namespace {

using record::SourceState;
using timeline::HostTotal;
using timeline::Process;
using timeline::unknown_time;

/// How much of the recorded time some intervals cover. They come in the order of their starts.
struct Cover {
  Nanos until = INT64_MIN;
  Nanos length = 0;

  void add(Interval interval, const TimeSet& recorded) {
    length += recorded.length_within({std::max(until, interval.start), interval.end});
    until = std::max(until, interval.end);
  }
};

/// Each cover holds the one before it.
struct Busy {
  TimeSet recorded;
  Cover stalled;
  Cover in_mpi;
  Cover in_calls;
  double polling = 0;
};

/// The share of a fold's calls that lie in `time`, taking them to be evenly spread outside pauses.
double share_of(const timeline::MpiPoll& fold, const TimeSet& time, const TimeSet& paused) {
  const Nanos recorded = fold.duration - paused.length_within(interval_of(fold));
  return tables::ratio(time.length_within(interval_of(fold)), recorded).value_or(0);
}

std::vector<Busy> collect(const Scope& scope) {
  const auto& processes = scope.rows<Process>();
  std::vector<Busy> ranks(processes.size());
  for (const Process& process : processes) {
    if (!process.present()) continue;
    ranks[process.rank].recorded =
        scope.recorded_time(process.rank) & TimeSet({process.first, process.last});
  }
  const auto on_main_thread = [&](const auto& row) {
    return row.thread == processes[row.rank].main_thread;
  };
  const timeline::StringSet reads_clock(scope.timeline().strings, record::reads_clock);
  const auto is_mpi_time = [&](const auto& row) {
    return on_main_thread(row) && !reads_clock.has(row.function);
  };
  const auto add_mpi = [&](const timeline::MpiCall& call) {
    if (!is_mpi_time(call)) return;
    Busy& busy = ranks[call.rank];
    busy.in_mpi.add(interval_of(call), busy.recorded);
    busy.in_calls.add(interval_of(call), busy.recorded);
  };
  const auto add_cuda = [&](const timeline::CudaCall& call) {
    if (call.blocking == 0 || !on_main_thread(call)) return;
    ranks[call.rank].in_calls.add(interval_of(call), ranks[call.rank].recorded);
  };
  auto mpi = std::span(scope.rows<timeline::MpiCall>());
  auto cuda = std::span(scope.rows<timeline::CudaCall>());
  const auto add_calls_before = [&](Nanos time) {
    for (; !mpi.empty() && mpi[0].start < time; mpi = mpi.subspan(1)) {
      for (; !cuda.empty() && cuda[0].start < mpi[0].start; cuda = cuda.subspan(1))
        add_cuda(cuda[0]);
      add_mpi(mpi[0]);
    }
    for (; !cuda.empty() && cuda[0].start < time; cuda = cuda.subspan(1)) add_cuda(cuda[0]);
  };
  for (const timeline::Gap& gap : scope.rows<timeline::Gap>()) {
    if (gap.cause != record::GapCause::stall || !on_main_thread(gap)) continue;
    add_calls_before(gap.start);
    Busy& busy = ranks[gap.rank];
    for (Cover* cover : {&busy.stalled, &busy.in_mpi, &busy.in_calls}) {
      cover->add(interval_of(gap), busy.recorded);
    }
  }
  add_calls_before(INT64_MAX);

  for (const timeline::MpiPoll& fold : scope.rows<timeline::MpiPoll>()) {
    if (!is_mpi_time(fold)) continue;
    Busy& busy = ranks[fold.rank];
    busy.polling += share_of(fold, busy.recorded, scope.paused_time(fold.rank)) *
                    static_cast<double>(fold.inside + fold.between);
  }
  return ranks;
}

/// What a summary would have made of these events.
HostTotal total_of(const Busy& busy) {
  const Nanos recorded = busy.recorded.length();
  const Nanos polling =
      std::min<Nanos>(std::llround(busy.polling), recorded - busy.in_calls.length);
  return {.recorded = recorded,
          .stalled = busy.stalled.length,
          .mpi = busy.in_mpi.length - busy.stalled.length + polling,
          .cuda_blocked = busy.in_calls.length - busy.in_mpi.length};
}

HostTime trusted_part(const Scope& scope, const Process& process, const HostTotal& total) {
  const auto known = [](Nanos time) {
    return time != unknown_time ? std::optional(time) : std::nullopt;
  };
  HostTime time;
  time.stalled = known(total.stalled);
  if (process.mpi_is_whole()) time.mpi = known(total.mpi);
  if (process.cuda_is_whole()) time.cuda_blocked = known(total.cuda_blocked);
  // Any waiting that went unrecorded would pass for useful.
  const bool saw_something = time.mpi || time.cuda_blocked || timeline::was_recorded(process.nvtx);
  const bool ignores_cuda =
      process.cuda == SourceState::unused || process.cuda == SourceState::left_out;
  if (saw_something && scope.knows_all_mpi_of(process) && total.mpi != unknown_time &&
      (time.cuda_blocked || ignores_cuda)) {
    time.useful = std::max<Nanos>(
        0, total.recorded - total.stalled - total.mpi - time.cuda_blocked.value_or(0));
  }
  return time;
}

}  // namespace

std::vector<HostTime> measure_host_time(const Scope& scope) {
  const auto& processes = scope.rows<Process>();
  std::vector<HostTotal> totals;
  totals.reserve(processes.size());
  for (const Busy& busy : collect(scope)) totals.push_back(total_of(busy));
  for (const Process& process : processes) {
    if (process.summarised != 0) totals[process.rank] = {};
  }
  for (const HostTotal& total : scope.rows<HostTotal>()) totals[total.rank] = total;

  const Nanos judged = scope.judged_time().length();
  std::vector<HostTime> times(processes.size());
  for (const Process& process : processes) {
    const Rank rank = process.rank;
    const bool cut_short = process.ending == timeline::Ending::unknown && process.summarised == 0 &&
                           process.last < scope.window().end;
    if (!process.present() || !scope.has_rank(rank) || process.host_events_lost > 0 || cut_short) {
      continue;
    }
    const bool may_pause = process.summarised != 0 || scope.paused_time(rank).pieces() > 0;
    if (totals[rank].recorded > 0 || !may_pause)
      times[rank] = trusted_part(scope, process, totals[rank]);
    if (process.summarised == 0) {
      times[rank].paused = judged - scope.recorded_time(rank).length();
    }
  }
  return times;
}

}  // namespace tcmpi::analyses
