#pragma once

#include <string>
#include <vector>

#include "records/recording.hpp"
#include "timeline/timeline.hpp"

namespace tcmpi::assembly {

/// The usable recordings of one run, at most one for each rank.
struct Run {
  std::vector<Recording> recordings;  ///< not empty, sorted by rank, each with two clock anchors
  std::vector<std::string> problems;  ///< what makes the run incomplete
  std::vector<std::string> remarks;   ///< what the user should know all the same
  std::vector<int> left_out{};        ///< the ranks that --ranks did not name
};

/// Matches, aligns and sorts the ranks' records into one timeline.
timeline::Timeline assemble(const Run& run);

}  // namespace tcmpi::assembly
