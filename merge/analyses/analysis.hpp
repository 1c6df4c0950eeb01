// Each analysis adds tables to the report. A new one is a file, a line here and one in analyse.cpp.
#pragma once

#include "analyses/efficiency.hpp"
#include "analyses/nccl_waits.hpp"

namespace tcmpi::analyses {

/// The measurements that several analyses build on.
struct Analysis {
  Scope scope;
  std::vector<HostTime> hosts = measure_host_time(scope);
  std::vector<Lane> lanes = measure_gpu_time(scope);
  Efficiencies efficiencies = measure_efficiencies(scope, hosts, lanes);
  std::vector<NcclOperation> nccl = measure_nccl_operations(scope);
  NcclWaits nccl_waits = measure_nccl_waits(scope, nccl);
};

void add_run(const Analysis& analysis, tables::Report& report);
void add_findings(const Analysis& analysis, tables::Report& report);
void add_efficiency(const Analysis& analysis, tables::Report& report);
void add_ranks(const Analysis& analysis, tables::Report& report);
void add_job(const Analysis& analysis, tables::Report& report);
void add_devices(const Analysis& analysis, tables::Report& report);
void add_gpu_metrics(const Analysis& analysis, tables::Report& report);
void add_gpu_sensors(const Analysis& analysis, tables::Report& report);
void add_kernels(const Analysis& analysis, tables::Report& report);
void add_hottest_kernel(const Analysis& analysis, tables::Report& report);
void add_gpu_hot_spots(const Analysis& analysis, tables::Report& report);
void add_memory(const Analysis& analysis, tables::Report& report);
void add_mpi_calls(const Analysis& analysis, tables::Report& report);
void add_collectives(const Analysis& analysis, tables::Report& report);
void add_nccl(const Analysis& analysis, tables::Report& report);
void add_graph_nodes(const Analysis& analysis, tables::Report& report);
void add_file_io(const Analysis& analysis, tables::Report& report);
void add_traffic(const Analysis& analysis, tables::Report& report);
void add_ranges(const Analysis& analysis, tables::Report& report);

/// The report's first sentences: what holds the job back.
std::string verdict(const Analysis& analysis);

}  // namespace tcmpi::analyses
