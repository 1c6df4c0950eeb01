#include "graph/weaver.hpp"

namespace tcmpi::graph {

Nanos Weaver::ready(NodeId previous, Nanos time) const {
  Nanos ready = graph_.begin_of({.previous = previous});
  for (const auto& [edge, need] : named_) {
    ready = std::max(ready, need == Need::unmet ? time : std::min(time, (*this)[edge.from].time));
  }
  return ready;
}

void Weaver::add_edges(Node& node) {
  const Named* last = nullptr;
  for (Named& named : named_) {
    // A call that waits for nobody has its end in the graph from its start on.
    NodeId& from = named.edge.from;
    while (from != no_node && (*this)[from].time > node.time) from = (*this)[from].previous;
    if (from == no_node) continue;
    const Nanos time = named.need == Need::unmet ? node.time : (*this)[from].time;
    if (time > node.ready ||
        (time == node.ready && last != nullptr && named.edge.tie < last->edge.tie)) {
      node.ready = time;
      last = &named;
    }
  }
  if (last != nullptr) {
    node.held_by = last->edge.tie;
    node.lags = node.ready > (*this)[last->edge.from].time;
    graph_.edges.push_back(last->edge);
  }
  for (const Named& named : named_) {
    if (&named != last && named.need == Need::certain && named.edge.from != no_node) {
      graph_.edges.push_back(named.edge);
    }
  }
  named_.clear();
}

void Weaver::settle(Node& node) {
  if (named_.empty()) return;
  Node wait = node;
  wait.time = ready(node.previous, node.time);
  node.previous = add(wait);
}

NodeId Weaver::join(std::span<const NodeId> nodes) {
  const NodeId last = *std::max_element(nodes.begin(), nodes.end(), [&](NodeId a, NodeId b) {
    return (*this)[a].time < (*this)[b].time;
  });
  const Node node{.time = (*this)[last].time,
                  .ready = (*this)[last].time,
                  .first_edge = static_cast<std::uint32_t>(graph_.edges.size()),
                  .rank = (*this)[last].rank,
                  .held_by = Tie::join};
  graph_.edges.push_back({last, Tie::join});
  for (const NodeId other : nodes) {
    if (other != last) graph_.edges.push_back({other, Tie::join});
  }
  graph_.nodes.push_back(node);
  return graph_.nodes.size() - 1;
}

}  // namespace tcmpi::graph
