// The host waits for the GPU only to give it the next kernel.
#include <fmt/core.h>

#include "findings/finding.hpp"

namespace tcmpi::findings {
namespace {

using graph::Kind;
using graph::no_node;
using graph::NodeId;

// What is read back beyond this is a result, and not just a figure to look at.
constexpr std::uint64_t few_bytes = 1024;
constexpr std::int64_t fewest_waits = 10;

enum class Role : std::uint8_t { other, launch, download, other_copy };

std::vector<Role> find_roles(const graph::Graph& graph) {
  std::vector<Role> roles(graph.nodes.size());
  const auto mark = [&](timeline::RowId call, Role role) {
    if (call != timeline::no_row && graph.cuda_call_ends[call] != no_node) {
      roles[graph.cuda_call_ends[call]] = role;
    }
  };
  for (const timeline::Kernel& kernel : graph.scope.rows<timeline::Kernel>()) {
    mark(kernel.call, Role::launch);
  }
  for (const timeline::Copy& copy : graph.scope.rows<timeline::Copy>()) {
    if (copy.bytes <= few_bytes || copy.graph_node != 0) continue;
    mark(copy.call,
         copy.kind == record::CopyKind::device_to_host ? Role::download : Role::other_copy);
  }
  return roles;
}

/// Adds the waits between this launch and the one before, unless the host may need them: for data
/// that it has read back, or for MPI.
void add_waits_before(NodeId launch, const graph::Graph& graph, const std::vector<Role>& roles,
                      std::vector<NodeId>& waits) {
  const std::size_t known = waits.size();
  for (NodeId id = graph.nodes[launch].previous; id != no_node; id = graph.nodes[id].previous) {
    if (roles[id] == Role::launch) return;
    const Kind kind = graph.kind_of(graph.nodes[id]);
    if (roles[id] == Role::download || (kind != Kind::host && kind != Kind::cuda_call)) break;
    if (roles[id] == Role::other && graph.nodes[id].held_by == graph::Tie::gpu) waits.push_back(id);
  }
  waits.resize(known);
}

}  // namespace

Findings find_synchronisation(const Case& run) {
  if (run.share_gpus || !run.diagnosis.gpu_balance || !run.is_worthwhile(run.idle)) return {};
  const graph::Graph& graph = run.graph;
  const std::vector<Role> roles = find_roles(graph);
  std::vector<NodeId> waits;
  for (NodeId id = 0; id < roles.size(); ++id) {
    if (roles[id] != Role::launch) continue;
    const graph::Node& node = graph.nodes[id];
    if (run.scope.has_rank(node.rank) && node.time > run.busy.start && node.time <= run.busy.end) {
      add_waits_before(id, graph, roles, waits);
    }
  }
  if (std::ssize(waits) < fewest_waits) return {};

  graph::Scenario scenario;
  Culprits calls(graph);
  for (const NodeId id : waits) {
    scenario.changes.push_back({id, 0, true});
    calls.add(id, graph.nodes[id].time - graph.begin_of(graph.nodes[id]));
  }
  const Nanos gain = std::min(run.idle, run.gain(std::move(scenario)));
  if (!run.is_worthwhile(gain)) return {};
  return {{"synchronisation", calls.ranks(), gain,
           fmt::format("The host waits for the GPU {} times just before it launches more, and the "
                       "GPU then waits for the host. Launching ahead {}.",
                       calls.count(), run.would_save(gain)),
           "Remove those waits, as a stream keeps its own order. Read figures such as a loss or a "
           "residual back only every few iterations.",
           calls.evidence(), calls.example()}};
}

}  // namespace tcmpi::findings
