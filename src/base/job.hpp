#pragma once

#include <optional>
#include <string>

#include "base/units.hpp"

namespace tcmpi {

/// What the job launcher's variables say about this process. MPI has the last word on the rank.
struct JobPlace {
  std::string launcher = "none";
  Rank rank = 0;
  int size = 1;
  std::string key;    ///< equal on all ranks of this job; empty where the launcher gives none
  std::string label;  ///< the job's name under Slurm; empty elsewhere
  int attempt = 0;    ///< how often torchrun has restarted its workers
  int agent = 0;      ///< the process id of the torchrun that started this worker, if one did
};

/// For a process that torchrun, or something like it, started below its tcmpi parent.
std::optional<JobPlace> worker_place_from_environment();

JobPlace job_place_from_environment();

/// One of Slurm's ids or counts. None for the values that mean "no task" or a step of Slurm's own.
std::optional<std::int64_t> slurm_number(const char* variable);

/// False under mpirun, where the step and its binding are those of a daemon, if of anything.
bool is_task_of_srun();

/// Empty where Slurm has not said it.
std::string slurm_node_name();

}  // namespace tcmpi
