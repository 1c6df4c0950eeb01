// Runs the graph again with other times, in the order that the program had.
#pragma once

#include "graph/loads.hpp"

namespace tcmpi::graph {

/// Each `rest` is the share of a time that is left. Those that apply to a node multiply.
struct Scenario {
  struct Change {
    NodeId node;
    float rest;
    bool ignores_gpu = false;  ///< a synchronisation that is left out
  };

  std::vector<double> activity_rests;  ///< by activity, or empty
  std::vector<double> range_rests;     ///< by bit of a node's ranges
  std::vector<Change> changes;
  bool balances_hosts = false;
  bool balances_gpus = false;

  /// Scales the activities that pass the test, and says whether there are any.
  template <class Test>
  bool scale(const Graph& graph, double rest, Test passes) {
    activity_rests.resize(graph.activities.size(), 1);
    bool any = false;
    for (ActivityId id = 0; id < activity_rests.size(); ++id) {
      if (!passes(graph.activities[id])) continue;
      activity_rests[id] *= rest;
      any = true;
    }
    return any;
  }

  void make_network_instant(const Graph& graph);

  /// Ignores `no_node`.
  void scale_node(NodeId node, double rest);

  /// With the host's part in it, where that stages pageable memory or the copy is gone.
  void scale_copy(const Graph& graph, timeline::RowId row, double rest);
};

/// How much shorter T would be.
Nanos replay_gain(const Graph& graph, const Loads& loads, Scenario scenario);

}  // namespace tcmpi::graph
