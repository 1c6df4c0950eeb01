#include "graph/replay.hpp"

#include <cmath>

#include "base/sorting.hpp"
#include "graph/even_load.hpp"

namespace tcmpi::graph {
namespace {

// Work that was launched in time follows that before it this closely.
constexpr Nanos back_to_back = 1500;

// Far beyond any run, and far from an overflow.
constexpr Nanos longest_time = INT64_MAX / 4;

/// What a scenario leaves of each node's own time, but for its single changes.
class Rests {
 public:
  Rests(const Graph& graph, const Loads& loads, const Scenario& scenario)
      : graph_(graph), loads_(loads), scenario_(scenario), kernel_times_(graph.tracked.size()) {
    if (scenario.balances_hosts && !loads.is_even(Basis::host))
      hosts_.emplace(graph, loads, Basis::host);
    if (scenario.balances_gpus && !loads.is_even(Basis::gpu))
      gpus_.emplace(graph, loads, Basis::gpu);
  }

  double of(const Node& node) {
    double rest = scenario_.activity_rests.empty() ? 1 : scenario_.activity_rests[node.activity];
    const Kind kind = graph_.kind_of(node);
    if (may_hide_a_wait(kind)) return rest;
    for (std::size_t bit = 0; node.ranges != 0 && bit < scenario_.range_rests.size(); ++bit) {
      if ((node.ranges >> bit & 1) != 0) rest *= scenario_.range_rests[bit];
    }
    if (node.on_helper || (!hosts_ && !gpus_) || loads_.column_of(node.rank) < 0) return rest;
    const double time = rest * static_cast<double>(graph_.counted(node.own()));
    if (kind < Kind::queue) host_time_ += time;
    if (kind == Kind::kernel) kernel_times_[node.rank] += time;
    if (kind == Kind::host && hosts_) rest *= hosts_->factor(node);
    if (kind == Kind::kernel && gpus_) rest *= gpus_->factor(node);
    return rest;
  }

  /// After all nodes: the mean load, which some rank must still do however it is split.
  [[nodiscard]] Nanos least_time() const {
    double least = hosts_ ? host_time_ / static_cast<double>(loads_.ranks().size()) : 0;
    double sum = 0;
    double ranks = 0;
    for (const double time : kernel_times_) {
      sum += time;
      if (time > 0) ++ranks;
    }
    if (gpus_ && ranks > 0) {
      // Kernels that add up to more than T ran side by side.
      const double at_once =
          *std::ranges::max_element(kernel_times_) / static_cast<double>(graph_.scope.elapsed());
      least = std::max(least, sum / ranks / std::max(1.0, at_once));
    }
    return std::llrint(std::min(least, static_cast<double>(longest_time)));
  }

 private:
  const Graph& graph_;
  const Loads& loads_;
  const Scenario& scenario_;
  std::optional<EvenLoad> hosts_;
  std::optional<EvenLoad> gpus_;
  double host_time_ = 0;
  std::vector<double> kernel_times_;  ///< by rank
};

}  // namespace

void Scenario::make_network_instant(const Graph& graph) {
  scale(graph, 0,
        [](const Activity& one) { return one.kind == Kind::mpi || one.kind == Kind::nccl; });
}

void Scenario::scale_node(NodeId node, double rest) {
  if (node != no_node) changes.push_back({node, static_cast<float>(rest)});
}

void Scenario::scale_copy(const Graph& graph, timeline::RowId row, double rest) {
  const NodeId end = graph.copy_ends[row];
  if (end == no_node) return;
  scale_node(end, rest);
  const timeline::Copy& copy = graph.scope.rows<timeline::Copy>()[row];
  const bool staged =
      copy.from_memory == record::Memory::pageable || copy.to_memory == record::Memory::pageable;
  if (!staged && rest > 0) return;
  scale_node(graph.nodes[end].previous, rest);
  if (copy.call == timeline::no_row || copy.graph_node != 0) return;
  if (const NodeId call = graph.cuda_call_ends[copy.call]; call != no_node) {
    changes.push_back({call, static_cast<float>(rest), rest == 0});
  }
}

Nanos replay_gain(const Graph& graph, const Loads& loads, Scenario scenario) {
  sort_mostly_sorted(scenario.changes,
                     [](const auto& a, const auto& b) { return a.node < b.node; });
  auto change = scenario.changes.begin();
  const Interval window = graph.scope.window();
  Rests rests(graph, loads, scenario);
  std::vector<Nanos> times;
  Nanos unawaited = INT64_MIN;  // the job does not end before such GPU work has
  times.reserve(graph.nodes.size());
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    double rest = rests.of(node);
    bool ignores_gpu = false;
    for (; change != scenario.changes.end() && change->node == id; ++change) {
      rest *= change->rest;
      ignores_gpu |= change->ignores_gpu;
    }
    // A call that is gone waits for nothing.
    ignores_gpu |= rest == 0 && node.ranges != 0;
    Nanos own = node.time - node.ready;
    if (rest != 1) {
      const double added = (rest - 1) * static_cast<double>(graph.counted(node.own()));
      own += std::llrint(std::min(added, static_cast<double>(longest_time)));
    }

    Nanos ready = node.previous != no_node ? times[node.previous] : window.start;
    Nanos launched = INT64_MIN;
    Nanos lag = node.lags ? node.ready - graph.nodes[graph.cause_of(node)].time : 0;
    for (const Edge& edge : graph.edges_of(id)) {
      const Nanos arrival = times[edge.from] + std::exchange(lag, 0);
      if (edge.tie == Tie::launch && node.held_by == Tie::launch) {
        launched = arrival + own;
        own = std::min(own, back_to_back);
      } else if (edge.tie == Tie::gpu && ignores_gpu) {
        unawaited = std::max(unawaited, arrival);
      } else {
        ready = std::max(ready, arrival);
      }
    }
    times.push_back(std::min(std::max(ready + own, launched), longest_time));
  }
  return std::min(window.end - std::max(times.back(), unawaited),
                  graph.scope.elapsed() - rests.least_time());
}

}  // namespace tcmpi::graph
