#include "assembly/import_job.hpp"

namespace tcmpi::assembly {

void import_job(const RankInfo& info, timeline::Timeline& timeline) {
  if (info.slurm_job >= 0 && timeline.rows<timeline::Job>().empty()) {
    timeline.add(timeline::Job{.id = info.slurm_job,
                               .array_job = info.slurm_array_job,
                               .array_task = info.slurm_array_task,
                               .step = info.slurm_step,
                               .restarts = info.slurm_restarts,
                               .name = timeline.intern(info.slurm_job_name),
                               .partition = timeline.intern(info.slurm_partition),
                               .nodes = timeline.intern(info.slurm_nodes)});
  }
  const timeline::Binding binding{.rank = static_cast<Rank>(info.rank),
                                  .node = timeline.intern(info.slurm_node),
                                  .cpu_bind = timeline.intern(info.slurm_cpu_bind),
                                  .visible_gpus = timeline.intern(info.visible_gpus)};
  if (binding.node != 0 || binding.cpu_bind != 0 || binding.visible_gpus != 0) {
    timeline.add(binding);
  }
}

}  // namespace tcmpi::assembly
