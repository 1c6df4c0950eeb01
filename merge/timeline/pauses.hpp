#pragma once

#include "timeline/timeline.hpp"

namespace tcmpi::timeline {

struct RankPauses {
  TimeSet by_program;  ///< around the regions that it marks: MPI_Pcontrol, a range and the like
  TimeSet by_options;  ///< --delay, --duration and --max-size, which fall anywhere in its work
  std::size_t regions = 0;
};

/// By rank.
std::vector<RankPauses> find_pauses(const Timeline& timeline);

/// Whether the ranks that record at all do so equally often, and so may be taken to mark the same
/// parts of the program.
bool pause_alike(const std::vector<RankPauses>& ranks);

/// False where summaries cover different parts of the run, so that their totals say nothing of the
/// balance: the ranks paused differently, or were killed and had last saved at different moments.
bool summaries_compare(const Timeline& timeline);

}  // namespace tcmpi::timeline
