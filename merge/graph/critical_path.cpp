#include "graph/critical_path.hpp"

#include "paging/paging.hpp"

namespace tcmpi::graph {

CriticalPath find_critical_path(const Graph& graph) {
  constexpr NodeId nodes_in_a_leap = 1024;
  CriticalPath path;
  path.by_rank.resize(graph.tracked.size());
  const auto add = [&](Rank rank, ActivityId activity, Interval interval) {
    const Nanos time = graph.counted(interval);
    if (time == 0) return;
    path.pieces[{rank, activity}] += time;
    path.by_rank[rank] += time;
    if (may_hide_a_wait(graph.activities.kind(activity))) path.uncertain += time;
  };
  for (NodeId id = graph.nodes.size() - 1; id != no_node;) {
    const Node& node = graph.nodes[id];
    add(node.rank, node.activity, node.own());
    const NodeId next = node.held_by != Tie::none ? graph.cause_of(node) : node.previous;
    if (std::exchange(id, next) - next > nodes_in_a_leap) paging::keep_within_limit();
    if (node.lags) add(graph.nodes[id].rank, no_activity, {graph.nodes[id].time, node.ready});
  }
  return path;
}

}  // namespace tcmpi::graph
