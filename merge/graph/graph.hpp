// What waited for what. Each host thread and each GPU stream is a track of nodes, and edges lead
// between tracks. docs/diagnosis.md explains the model.
#pragma once

#include <span>

#include "graph/activities.hpp"
#include "graph/iterations.hpp"

namespace tcmpi::graph {

using NodeId = std::uint32_t;
constexpr NodeId no_node = UINT32_MAX;

/// Why a node comes after one on another track. Of two that come at once, the earlier here counts.
enum class Tie : std::uint8_t {
  // Waits for another rank.
  late_sender,
  late_receiver,
  collective,
  late_broadcast,
  early_reduce,
  late_contribution,
  late_progress,
  nccl,
  // Within a rank.
  launch,
  stream_event,
  default_stream,
  gpu,
  thread,
  // Neither.
  join,
  unrecorded,
  none,
};

constexpr bool is_wait(Tie tie) { return tie <= Tie::nccl; }
constexpr bool is_within_rank(Tie tie) { return tie >= Tie::launch && tie <= Tie::thread; }

struct Edge {
  NodeId from;
  Tie tie;
};

/// A bit for each range that a what-if names.
using RangeSet = std::uint16_t;

/// The end of a stretch of a track. From its previous node the track waits until `ready`, and then
/// spends its own time on the activity.
struct Node {
  Nanos time = 0;
  Nanos ready = 0;
  NodeId previous = no_node;
  std::uint32_t first_edge = 0;
  ActivityId activity = no_activity;
  /// Counts the iterations and the collectives of all ranks, so it is the same phase on each.
  std::uint32_t step = 0;
  Rank rank = no_rank;
  RangeSet ranges = 0;
  Tie held_by = Tie::none;     ///< that of its first edge, if it had to wait for that
  bool lags : 1 = false;       ///< it was ready only some time after that edge's node
  bool on_helper : 1 = false;  ///< a host thread other than the rank's leading one

  [[nodiscard]] Interval own() const { return {ready, time}; }
};

struct Graph {
  explicit Graph(const analyses::Scope& part) : scope(part), activities(part.timeline()) {}

  const analyses::Scope& scope;
  /// Each comes after those that it depends on. The last is the end of T.
  std::vector<Node> nodes;
  std::vector<Edge> edges;
  Activities activities;
  std::vector<ThreadId> leading_threads;  ///< by rank
  std::vector<bool> tracked;              ///< by rank: whether it has events
  std::vector<Nanos> between_polls;       ///< by rank: what counts as work, and may be sleep
  Iterations iterations;
  std::vector<std::int32_t> iteration_of_step;  ///< -1 outside the iterations

  /// By row, the node at which an event ends, or none. The one before it is the event's start.
  std::vector<NodeId> mpi_call_ends, cuda_call_ends, kernel_ends, copy_ends;

  [[nodiscard]] std::span<const Edge> edges_of(NodeId id) const {
    const std::size_t end = id + 1 < nodes.size() ? nodes[id + 1].first_edge : edges.size();
    return {edges.data() + nodes[id].first_edge, edges.data() + end};
  }

  /// The node that held this one up.
  [[nodiscard]] NodeId cause_of(const Node& node) const { return edges[node.first_edge].from; }

  [[nodiscard]] Nanos begin_of(const Node& node) const {
    return node.previous != no_node ? nodes[node.previous].time : scope.window().start;
  }

  /// A call that waits for one thing and then for another has a node for each.
  [[nodiscard]] NodeId first_of_event(NodeId end) const {
    while (nodes[end].previous != no_node &&
           nodes[nodes[end].previous].activity == nodes[end].activity) {
      end = nodes[end].previous;
    }
    return end;
  }

  [[nodiscard]] Kind kind_of(const Node& node) const { return activities.kind(node.activity); }

  /// How good an example the node is of its activity, if it has this much of its time. One from a
  /// later iteration goes before a warm-up that is not twice as long.
  [[nodiscard]] Nanos worth_as_example(const Node& node, Nanos time) const {
    return iteration_of_step[node.step] > 0 ? 2 * time : time;
  }

  /// The part of it that lies in T.
  [[nodiscard]] Nanos counted(Interval interval) const {
    return scope.judged_time().length_within(interval);
  }
};

/// Nodes are marked with the `ranges` that they lie in. The graph has no nodes where no rank has
/// events, or where there are too many to number.
Graph build_graph(const analyses::Scope& scope, const std::vector<timeline::StringSet>& ranges);

}  // namespace tcmpi::graph
