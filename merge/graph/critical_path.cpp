#include "graph/critical_path.hpp"

namespace tcmpi::graph {

CriticalPath find_critical_path(const Graph& graph) {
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
    id = node.held_by != Tie::none ? graph.cause_of(node) : node.previous;
    if (node.lags) add(graph.nodes[id].rank, no_activity, {graph.nodes[id].time, node.ready});
  }
  return path;
}

}  // namespace tcmpi::graph
