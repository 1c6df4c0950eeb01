#include "launcher/allocation.hpp"

#include "base/job.hpp"
#include "base/posix.hpp"

namespace tcmpi::launcher {
namespace {

// A list of scattered nodes grows with the job, so a long one is kept by rank 0 alone. One that a
// rank file would cut is left out.
constexpr std::size_t longest_list_on_every_rank = 256;
constexpr std::size_t longest_list = 8'000;

}  // namespace

void describe_allocation(RankInfo& info) {
  if (const char* gpus = std::getenv("CUDA_VISIBLE_DEVICES")) {
    info.visible_gpus = *gpus != '\0' ? gpus : "none";
  }
  info.slurm_job = slurm_number("SLURM_JOB_ID").value_or(-1);
  if (info.slurm_job < 0) return;
  info.slurm_array_task = slurm_number("SLURM_ARRAY_TASK_ID").value_or(-1);
  if (info.slurm_array_task >= 0) {
    info.slurm_array_job = slurm_number("SLURM_ARRAY_JOB_ID").value_or(-1);
  }
  info.slurm_restarts = slurm_number("SLURM_RESTART_COUNT").value_or(0);
  info.slurm_job_name = environment("SLURM_JOB_NAME");
  info.slurm_partition = environment("SLURM_JOB_PARTITION");
  info.slurm_node = slurm_node_name();
  if (const std::string nodes = environment("SLURM_JOB_NODELIST");
      nodes.size() <= (info.rank == 0 ? longest_list : longest_list_on_every_rank)) {
    info.slurm_nodes = nodes;
  }
  if (!is_task_of_srun()) return;
  info.slurm_step = slurm_number("SLURM_STEP_ID").value_or(-1);
  info.slurm_cpu_bind = environment("SLURM_CPU_BIND_TYPE");
  if (info.slurm_cpu_bind.ends_with(':')) info.slurm_cpu_bind.pop_back();
}

}  // namespace tcmpi::launcher
