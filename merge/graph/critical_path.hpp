#pragma once

#include "graph/graph.hpp"
#include "paging/paging.hpp"

namespace tcmpi::graph {

/// The chain without waits that ends with T. Its pieces add up to T.
struct CriticalPath {
  FlatMap<std::pair<Rank, ActivityId>, Nanos> pieces;
  std::vector<Nanos> by_rank;
  Nanos uncertain = 0;  ///< time on it that may be a wait
};

CriticalPath find_critical_path(const Graph& graph);

struct PathPiece {
  Interval time;
  Rank rank;
  ActivityId activity;
  NodeId node;  ///< none for time that the graph does not explain
};

/// Calls `visit(piece)` for those with time in T, from the last to the first.
template <class Visit>
void walk_critical_path(const Graph& graph, Visit visit) {
  constexpr NodeId nodes_in_a_leap = 1024;
  const auto take = [&](const PathPiece& piece) {
    if (graph.counted(piece.time) > 0) visit(piece);
  };
  for (NodeId id = graph.nodes.size() - 1; id != no_node;) {
    const Node& node = graph.nodes[id];
    take({node.own(), node.rank, node.activity, id});
    const NodeId next = node.held_by != Tie::none ? graph.cause_of(node) : node.previous;
    if (std::exchange(id, next) - next > nodes_in_a_leap) paging::keep_within_limit();
    if (node.lags) {
      take({{graph.nodes[id].time, node.ready}, graph.nodes[id].rank, no_activity, no_node});
    }
  }
}

}  // namespace tcmpi::graph
