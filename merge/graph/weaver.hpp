#pragma once

#include "graph/graph.hpp"

namespace tcmpi::graph {

/// Adds nodes. What a node follows is named first, and goes to the next one that is added.
class Weaver {
 public:
  explicit Weaver(Graph& graph) : graph_(graph) {}

  [[nodiscard]] const Node& operator[](NodeId id) const { return graph_.nodes[id]; }

  /// These three ignore `no_node`.
  void follow(NodeId from, Tie tie) { name({from, tie}, Need::certain); }
  /// For what is only likely to be needed: it stays where the node waited for it last.
  void follow_if_last(NodeId from, Tie tie) { name({from, tie}, Need::likely); }
  /// The node waits to its end, for something that `from`'s track has yet to do.
  void outlast(NodeId from, Tie tie) { name({from, tie}, Need::unmet); }

  /// When a node after `previous` would be ready, with what was named so far.
  [[nodiscard]] Nanos ready(NodeId previous, Nanos time) const;

  NodeId add(Node node) {
    node.ready = graph_.begin_of(node);
    node.time = std::max(node.time, node.ready);
    node.first_edge = graph_.edges.size();
    node.held_by = Tie::none;
    node.lags = false;
    if (!named_.empty()) add_edges(node);
    graph_.nodes.push_back(node);
    return graph_.nodes.size() - 1;
  }

  /// Ends one wait of `node` with a node of its own, so that another can follow it.
  void settle(Node& node);

  /// A node on no track that stands for the last of several. It takes nothing that was named.
  NodeId join(std::span<const NodeId> nodes);

 private:
  enum class Need : std::uint8_t { certain, likely, unmet };
  struct Named {
    Edge edge;
    Need need;
  };

  void name(Edge edge, Need need) {
    if (edge.from != no_node) named_.push_back({edge, need});
  }
  void add_edges(Node& node);

  Graph& graph_;
  std::vector<Named> named_;
};

}  // namespace tcmpi::graph
