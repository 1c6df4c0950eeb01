#pragma once

#include <cstdint>
#include <string>

#include "records/schema.hpp"

namespace tcmpi {

namespace ending {
constexpr const char* exited = "exited";
constexpr const char* signalled = "signalled";
constexpr const char* unknown = "unknown";  ///< the tcmpi parent was killed, or ended first
}  // namespace ending

/// What a rank file says about its process, beside the tables.
struct RankInfo {
  std::string run_id;
  std::int64_t rank = 0;
  std::int64_t world_size = 1;
  std::string host;
  std::string cpus;
  std::string clock_id;
  std::string tick_source;
  std::string command;
  std::string launcher;
  std::string tcmpi_version;
  std::int64_t pid = 0;
  std::int64_t parent_pid = 0;
  std::int64_t mpi_thread = 0;  ///< 0 where the process did not start MPI
  std::string ending = ending::unknown;
  std::int64_t exit_code = 0;  ///< or the signal's number
  std::int64_t dropped_events = 0;
  std::int64_t first_drop = 0;  ///< in ticks
  std::string chosen_ranks;     ///< as given to --ranks; empty for all
  std::int64_t summary = 0;     ///< 1 where totals stand in place of events
  std::string numa_nodes;       ///< those that `cpus` lie in
  std::string visible_gpus;     ///< CUDA_VISIBLE_DEVICES: "none" where empty, empty where unset

  // What Slurm did not say is -1 or empty.
  std::int64_t slurm_job = -1;
  std::int64_t slurm_array_job = -1;
  std::int64_t slurm_array_task = -1;
  std::int64_t slurm_step = -1;
  std::int64_t slurm_restarts = -1;
  std::string slurm_job_name;
  std::string slurm_partition;
  std::string slurm_nodes;
  std::string slurm_node;
  std::string slurm_cpu_bind;

  bool operator==(const RankInfo&) const = default;

  /// Calls `visit(name, field)` for each field of `info` that files of this format version have.
  template <class Info, class Visit>
  static void for_each_field(Info& info, Visit visit, std::int64_t version = format_version) {
    visit("run_id", info.run_id);
    visit("rank", info.rank);
    visit("world_size", info.world_size);
    visit("host", info.host);
    visit("cpus", info.cpus);
    visit("clock_id", info.clock_id);
    visit("tick_source", info.tick_source);
    visit("command", info.command);
    visit("launcher", info.launcher);
    visit("tcmpi_version", info.tcmpi_version);
    visit("pid", info.pid);
    visit("parent_pid", info.parent_pid);
    visit("mpi_thread", info.mpi_thread);
    visit("ending", info.ending);
    visit("exit_code", info.exit_code);
    visit("dropped_events", info.dropped_events);
    visit("first_drop", info.first_drop);
    if (version < 2) return;
    visit("chosen_ranks", info.chosen_ranks);
    visit("summary", info.summary);
    if (version < 3) return;
    visit("numa_nodes", info.numa_nodes);
    if (version < 4) return;
    visit("visible_gpus", info.visible_gpus);
    visit("slurm_job", info.slurm_job);
    visit("slurm_array_job", info.slurm_array_job);
    visit("slurm_array_task", info.slurm_array_task);
    visit("slurm_step", info.slurm_step);
    visit("slurm_restarts", info.slurm_restarts);
    visit("slurm_job_name", info.slurm_job_name);
    visit("slurm_partition", info.slurm_partition);
    visit("slurm_nodes", info.slurm_nodes);
    visit("slurm_node", info.slurm_node);
    visit("slurm_cpu_bind", info.slurm_cpu_bind);
  }
};

}  // namespace tcmpi
