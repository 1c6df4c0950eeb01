#include "analyses/analyse.hpp"

#include "analyses/analysis.hpp"

namespace tcmpi::analyses {

tables::Report analyse(const timeline::Timeline& timeline, const Selection& selection) {
  const Analysis analysis{Scope(timeline, selection)};
  tables::Report report;
  for (const auto add :
       {add_run, add_findings, add_efficiency, add_ranks, add_devices, add_gpu_metrics,
        add_gpu_sensors, add_kernels, add_hottest_kernel, add_gpu_hot_spots, add_graph_nodes,
        add_memory, add_mpi_calls, add_collectives, add_nccl, add_traffic, add_file_io, add_ranges,
        add_job}) {
    add(analysis, report);
  }
  for (const char* name : {"waits", "functions"}) {
    report.tables.push_back(
        {.name = name, .title = "", .why_empty = "tcmpi does not measure this", .measured = false});
  }
  return report;
}

}  // namespace tcmpi::analyses
