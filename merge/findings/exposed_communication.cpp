// Transfers that no work hides.
#include <fmt/core.h>

#include "findings/finding.hpp"

namespace tcmpi::findings {

Findings find_exposed_communication(const Case& run) {
  // A transfer then includes waiting for the processor.
  if (run.share_gpus || run.analysis.shares_cores) return {};
  const Nanos instant = run.diagnosis.network_gain.value_or(0);
  if (!run.is_worthwhile(instant) ||
      tables::ratio(instant, run.graph.counted(run.busy)) <= acceptable_loss)
    return {};

  Culprits transfers(run.graph);
  Nanos host_work = 0;
  Nanos kernels = 0;
  for (graph::NodeId id = 0; id < run.graph.nodes.size(); ++id) {
    const graph::Node& node = run.graph.nodes[id];
    const Nanos own = run.graph.counted(node.own().within(run.busy));
    if (own == 0 || !run.scope.has_rank(node.rank)) continue;
    const graph::Kind kind = run.graph.kind_of(node);
    if (kind == graph::Kind::mpi || kind == graph::Kind::nccl) transfers.add(id, own);
    if (is_load(run.graph, node, graph::Basis::host)) host_work += own;
    if (kind == graph::Kind::kernel) kernels += own;
  }
  if (transfers.count() == 0) return {};
  // No more can be hidden than there is work to hide it behind.
  const Nanos work = (kernels > 0 ? kernels : host_work) / std::ssize(run.diagnosis.loads.ranks());
  const Nanos gain = std::min({instant, work, transfers.most_on_a_rank()});
  if (!run.is_worthwhile(gain)) return {};
  tables::TextList evidence = transfers.evidence();
  evidence.push_back(fmt::format("An instant network would save {}, and a rank has {} of work.",
                                 time_text(instant), time_text(work)));
  return {{"exposed_communication", transfers.ranks(), gain,
           fmt::format("The job stands still while data moves, mostly in {}. Hiding that behind "
                       "work {}.",
                       transfers.chief().in_words(), run.would_save(gain)),
           transfers.chief().kind == graph::Kind::nccl
               ? "Put the NCCL operation on a stream of its own, and launch the kernels that do "
                 "not need its result beside it."
               : "Start the transfer with non-blocking calls as soon as its data is ready, and do "
                 "the work that does not need it before the wait.",
           evidence, transfers.example()}};
}

}  // namespace tcmpi::findings
