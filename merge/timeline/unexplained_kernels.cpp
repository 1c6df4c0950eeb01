#include "timeline/unexplained_kernels.hpp"

#include "timeline/string_set.hpp"

namespace tcmpi::timeline {

std::vector<bool> find_unexplained_nccl_kernels(const Timeline& timeline) {
  const auto& kernels = timeline.rows<Kernel>();
  std::vector<bool> explained(kernels.size());
  for (const NcclPart& part : timeline.rows<NcclPart>()) {
    if (part.kernel != no_row) explained[part.kernel] = true;
  }
  std::vector<bool> paused(timeline.rows<Process>().size());
  for (const Pause& pause : timeline.rows<Pause>()) paused[pause.rank] = true;
  std::vector<bool> ranks(paused.size());
  const StringSet of_nccl(timeline.strings, record::is_nccl_kernel);
  const std::size_t suspects = of_nccl.has_any() ? kernels.size() : 0;
  for (std::size_t row = 0; row < suspects; ++row) {
    const Kernel& kernel = kernels[row];
    const bool may_be_from_a_pause =
        paused[kernel.rank] && kernel.graph_node == 0 &&
        timeline.rows<Process>()[kernel.rank].nccl != record::SourceState::unused;
    if (!explained[row] && !may_be_from_a_pause && of_nccl.has(kernel.name)) {
      ranks[kernel.rank] = true;
    }
  }
  for (const GpuTotal& total : timeline.rows<GpuTotal>()) {
    if (total.nccl > 0 &&
        timeline.rows<Process>()[total.rank].nccl == record::SourceState::unused) {
      ranks[total.rank] = true;
    }
  }
  return ranks;
}

}  // namespace tcmpi::timeline
