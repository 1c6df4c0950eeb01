#include <algorithm>

#include "assembly/statements.hpp"
#include "timeline/pauses.hpp"

namespace tcmpi::assembly {
namespace {

using record::Hold;
using timeline::Process;
using timeline::Timeline;

struct Recorded {
  std::uint64_t holds = 0;
  bool saw_range = false;
  bool any_work = true;

  [[nodiscard]] bool met(Hold hold) const { return (holds & bit_of(hold)) != 0; }
};

std::vector<Recorded> find_recorded(const Timeline& timeline,
                                    const std::vector<timeline::RankPauses>& pauses) {
  std::vector<Recorded> ranks(pauses.size());
  for (const timeline::Pause& pause : timeline.rows<timeline::Pause>()) {
    Recorded& rank = ranks[pause.rank];
    rank.holds |= bit_of(pause.hold);
    rank.saw_range |=
        pause.hold == Hold::range && end_of(pause) < timeline.rows<Process>()[pause.rank].last;
  }
  for (const Process& process : timeline.rows<Process>()) {
    if (ranks[process.rank].holds == 0) continue;
    const TimeSet paused = pauses[process.rank].by_program | pauses[process.rank].by_options;
    ranks[process.rank].any_work = (TimeSet(work_of(process)) - paused).pieces() > 0;
  }
  for (const timeline::HostTotal& total : timeline.rows<timeline::HostTotal>()) {
    ranks[total.rank] = {total.holds, total.hold_changes > 1, total.recorded > 0};
  }
  return ranks;
}

const char* why_nothing(const Recorded& rank) {
  if (!rank.met(Hold::range) || rank.saw_range) {
    return "recording was paused throughout the program's work";
  }
  return rank.met(Hold::duration) || rank.met(Hold::size)
             ? "the recording stopped before any range had the name in --capture-range"
             : "no NVTX range had the name in --capture-range, so nothing is recorded";
}

/// Only the origin knows of a put or a get.
void check_one_sided(const Timeline& timeline, Statements& remarks) {
  if (std::none_of(timeline.strings.begin(), timeline.strings.end(),
                   [](const std::string& text) { return text.starts_with("MPI_Win_"); })) {
    return;
  }
  for (const Process& process : timeline.rows<Process>()) {
    if (timeline::was_recorded(process.mpi)) continue;
    remarks.add("any one-sided traffic that starts there is not known", process.rank);
  }
}

}  // namespace

void check_volume(const Timeline& timeline, Statements& problems, Statements& remarks) {
  const std::vector<timeline::RankPauses> pauses = timeline::find_pauses(timeline);
  const std::vector<Recorded> ranks = find_recorded(timeline, pauses);
  const bool alike = pause_alike(pauses);
  const bool comparable = summaries_compare(timeline);
  for (Rank rank = 0; rank < std::ssize(ranks); ++rank) {
    const Recorded& recorded = ranks[rank];
    if (recorded.met(Hold::size)) problems.add("the recording stops at --max-size", rank);
    if (!comparable) {
      remarks.add("the totals cover different parts of the run, so no balance is given", rank);
    } else if (recorded.holds == 0) {
      continue;
    } else if (!recorded.any_work) {
      remarks.add(why_nothing(recorded), rank);
    } else if (!alike) {
      remarks.add("pauses differ between ranks, so only the time in which all record is judged",
                  rank);
    } else if (!recorded.met(Hold::size)) {
      remarks.add("recording was paused, and the tables hold only the rest", rank);
    }
  }
  check_one_sided(timeline, remarks);
}

}  // namespace tcmpi::assembly
