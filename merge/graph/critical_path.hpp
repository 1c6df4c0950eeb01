#pragma once

#include "graph/graph.hpp"

namespace tcmpi::graph {

/// The chain without waits that ends with T. Its pieces add up to T.
struct CriticalPath {
  FlatMap<std::pair<Rank, ActivityId>, Nanos> pieces;
  std::vector<Nanos> by_rank;
  Nanos uncertain = 0;  ///< time on it that may be a wait
};

CriticalPath find_critical_path(const Graph& graph);

}  // namespace tcmpi::graph
