#include "assembly/endings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "records/telling_thread.hpp"

namespace tcmpi::assembly {
namespace {

using record::Doing;
using record::SourceState;
using timeline::Ending;
using timeline::Process;
using timeline::RankEnd;
using timeline::Timeline;
using timeline::unknown_time;

void take_from_threads(Source& source, const Process& process, RankEnd& end) {
  const record::ThreadState* thread =
      record::telling_thread(source.rows<record::ThreadState>(), process.main_thread);
  if (thread == nullptr) return;
  end.last_call = source.string(thread->last_call);
  if (!is_waiting(*thread, process.main_thread)) return;
  end.doing = thread->doing;
  end.function = source.string(thread->function);
  end.lasted = thread->lasted;
  end.aborted = thread->needs == record::Needs::abort ? 1 : 0;
  end.code = thread->code;
}

/// For the formats that have no state.
void take_from_calls(Source& source, RankEnd& end) {
  for (const record::MpiCall& call : source.rows<record::MpiCall>()) {
    if (call.ending != record::CallEnd::never_returned) continue;
    end.doing = Doing::in_mpi;
    end.function = source.string(call.function);
    end.lasted = source.ticks().length(call.duration);
  }
}

/// " in MPI_Recv", or "" where nothing is known.
std::string whereabouts(const RankEnd* end, const Timeline& timeline) {
  if (end == nullptr || (end->function == 0 && end->last_call == 0)) return "";
  if (end->function == 0) return " outside MPI, after " + timeline.text(end->last_call) + ",";
  const std::string code = end->aborted != 0 ? fmt::format(", with code {},", end->code) : "";
  return (end->doing == Doing::polling ? " while polling with " : " in ") +
         timeline.text(end->function) + code;
}

std::string without_last_comma(std::string text) {
  if (text.ends_with(',')) text.pop_back();
  return text;
}

void check_ending(const Process& process, const RankEnd* end, const Timeline& timeline,
                  Statements& problems, Statements& remarks) {
  const Rank rank = process.rank;
  const std::string where = whereabouts(end, timeline);
  if (process.ending == Ending::signalled) {
    problems.add(without_last_comma(fmt::format("killed by signal {}{}", process.exit_code, where)),
                 rank);
  } else if (process.ending == Ending::unknown && end == nullptr) {
    problems.add(
        "the recording stops before the program's end; a call that it hung in is not known", rank);
  } else if (process.ending == Ending::unknown) {
    const std::string after = end->signal != 0 ? fmt::format(" after signal {}", end->signal) : "";
    problems.add(without_last_comma("the recording stops before the program's end" + after +
                                    (where.empty() ? "" : "; it was last seen") + where),
                 rank);
  } else if (process.mpi == SourceState::recording &&
             (process.host_events_lost == 0 || (end != nullptr && end->function != 0))) {
    problems.add(fmt::format("ended{} without finishing MPI_Finalize, with exit status {}", where,
                             process.exit_code),
                 rank);
  } else if (process.exit_code != 0) {
    remarks.add(fmt::format("exit status {}", process.exit_code), rank);
  }
}

}  // namespace

void import_ending(Source& source, Timeline& timeline) {
  Process& process = source.process();
  RankEnd end{.lasted = unknown_time, .gpu_missing = unknown_time, .rank = source.rank()};
  const auto& states = source.rows<record::ProcessState>();
  if (states.empty()) {
    take_from_calls(source, end);
    if (end.function != 0) timeline.add(end);
    return;
  }
  const record::ProcessState& state = states.back();
  take_from_threads(source, process, end);
  end.signal = state.signal;
  const Nanos seen = std::clamp(source.ticks()(state.time), process.first,
                                std::max(process.first, source.ticks().last()));
  if (process.ending == Ending::unknown && process.summarised == 0) {
    process.last = std::max(process.last, seen);
  }
  if (state.gpu_whole_until != Ticks{} && process.host_events_lost + process.gpu_events_lost == 0) {
    // A killed summary has only what had come when it was last saved.
    const Nanos until = source.ticks()(state.gpu_whole_until);
    if (process.summarised == 0 || process.ending != Ending::unknown) {
      end.gpu_missing = std::max<Nanos>(0, process.last - std::max(until, process.first));
    }
  }
  timeline.add(end);
}

void check_endings(const Timeline& timeline, Statements& problems, Statements& remarks) {
  const auto& processes = timeline.rows<Process>();
  std::vector<const RankEnd*> ends(processes.size());
  for (const RankEnd& end : timeline.rows<RankEnd>()) ends[end.rank] = &end;
  const auto is_cut_at_known_time = [&](const Process& process) {
    const RankEnd* end = ends[process.rank];
    return process.cuda == SourceState::recording && end != nullptr &&
           end->gpu_missing != unknown_time;
  };
  Nanos whole_until = INT64_MAX;
  for (const Process& process : processes) {
    if (!is_cut_at_known_time(process)) continue;
    whole_until = std::min(whole_until, process.last - ends[process.rank]->gpu_missing);
  }
  for (const Process& process : processes) {
    if (!process.present()) continue;
    check_ending(process, ends[process.rank], timeline, problems, remarks);
    if (process.cuda != SourceState::recording) continue;
    std::string text = "the last GPU records are missing, as no exit handler ran";
    if (is_cut_at_known_time(process)) {
      const Nanos milliseconds = std::max<Nanos>(0, whole_until) / millisecond;
      text += fmt::format("; they are whole until {}.{:03} s", milliseconds / 1000,
                          milliseconds % 1000);
    }
    problems.add(text, process.rank);
  }
}

}  // namespace tcmpi::assembly
