// Kernels that take less time than their launches.
#include <fmt/core.h>

#include "findings/finding.hpp"

namespace tcmpi::findings {
namespace {

// The host's work up to this long before a launch is taken to prepare it.
constexpr Nanos longest_preparation = 50 * microsecond;
// A longer time in the queue is spent waiting for room on the GPU.
constexpr Nanos longest_latency = 10 * microsecond;
// What any kernel lasts, if it does nothing.
constexpr Nanos empty_kernel = microsecond;
constexpr std::int64_t many_kernels = 100;

}  // namespace

Findings find_tiny_kernels(const Case& run) {
  if (run.share_gpus) return {};
  const graph::Graph& graph = run.graph;
  graph::Scenario scenario;
  Culprits kernels(graph);
  Nanos launching = 0;
  run.for_each<timeline::Kernel>([&](auto, const timeline::Kernel& kernel, graph::NodeId end) {
    if (kernel.duration > tiny_kernel || kernel.graph_node != 0 || kernel.call == timeline::no_row)
      return;
    const graph::NodeId launch = graph.cuda_call_ends[kernel.call];
    if (launch == graph::no_node) return;
    kernels.add(end);
    scenario.scale_node(
        end, std::max(0.5, 1 - tables::ratio(empty_kernel, kernel.duration).value_or(0)));
    const graph::NodeId queue = graph.nodes[end].previous;
    if (graph.nodes[queue].own().length() <= longest_latency) scenario.scale_node(queue, 0);
    for (const graph::NodeId id : {graph.nodes[launch].previous, launch}) {
      const Nanos own = graph.nodes[id].own().length();
      if (own > longest_preparation) continue;
      scenario.scale_node(id, 0);
      launching += own;
    }
  });
  if (kernels.count() < many_kernels) return {};
  const Nanos gain =
      std::min(run.idle + kernels.most_on_a_rank() / 2, run.gain(std::move(scenario)));
  if (!run.is_worthwhile(gain)) return {};
  return {{"tiny_kernels", kernels.ranks(), gain,
           fmt::format("{} kernels last only {} on average, and the host needs {} to launch each. "
                       "Fewer launches {}.",
                       kernels.count(), time_text(kernels.total() / kernels.count()),
                       time_text(launching / kernels.count()), run.would_save(gain)),
           "Fuse neighbouring kernels into one, or capture the sequence in a CUDA graph and launch "
           "that.",
           kernels.evidence(), kernels.example()}};
}

}  // namespace tcmpi::findings
