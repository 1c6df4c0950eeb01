// The waits for other ranks, and where the time was lost that caused them.
#pragma once

#include "graph/graph.hpp"

namespace tcmpi::graph {

/// Both cover the waits of the ranks in the scope, so their totals are equal.
struct Waits {
  struct Root {
    Rank rank;
    ActivityId activity;
    Nanos cost = 0;
    Nanos direct = 0;  ///< the part of that in ranks that waited for this one itself
  };

  struct Sum {
    Tie pattern;
    Rank rank;
    Rank caused_by;  ///< none for the rest, where there are too many pairs to list
    Nanos total = 0;
    std::int64_t count = 0;
    Root root{};  ///< the largest, without its costs
  };

  std::vector<Sum> sums;       ///< the largest first
  std::vector<Root> roots;     ///< the same
  std::vector<Nanos> by_rank;  ///< time in which any of its tracks waited
};

Waits find_waits(const Graph& graph);

const char* pattern_name(Tie wait);

}  // namespace tcmpi::graph
