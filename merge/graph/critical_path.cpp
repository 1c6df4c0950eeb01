#include "graph/critical_path.hpp"

namespace tcmpi::graph {

CriticalPath::CriticalPath(const Graph& graph) : by_rank(graph.tracked.size()) {
  const auto add = [&](Rank rank, ActivityId activity, Interval interval) {
    const Nanos time = graph.counted(interval);
    if (time == 0) return;
    pieces[{rank, activity}] += time;
    by_rank[rank] += time;
    if (may_hide_a_wait(graph.activities.kind(activity))) uncertain += time;
  };
  for (NodeId id = graph.nodes.size() - 1; id != no_node;) {
    const Node& node = graph.nodes[id];
    add(node.rank, node.activity, node.own());
    id = node.held_by != Tie::none ? graph.cause_of(node) : node.previous;
    if (node.lags) add(graph.nodes[id].rank, no_activity, {graph.nodes[id].time, node.ready});
  }
}

}  // namespace tcmpi::graph
