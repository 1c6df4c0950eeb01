#include "base/job.hpp"

#include <climits>

#include "base/posix.hpp"
#include "base/text.hpp"

namespace tcmpi {
namespace {

bool take_place(JobPlace& place, const char* launcher, const char* rank_name,
                const char* size_name) {
  const auto rank = parse_integer(environment(rank_name));
  const auto size = parse_integer(environment(size_name));
  if (!rank || !size || *rank < 0 || *rank >= *size || *size > INT_MAX) return false;
  place.launcher = launcher;
  place.rank = static_cast<Rank>(*rank);
  place.size = static_cast<int>(*size);
  return true;
}

}  // namespace

JobPlace job_place_from_environment() {
  JobPlace place;
  place.label = environment("SLURM_JOB_ID");
  // The innermost launcher wins: under mpirun, Slurm's variables describe the script or a daemon.
  if (take_place(place, "mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE")) {
    // Open MPI 4's namespace is a 16-bit hash that repeats; its transport key is random.
    place.key =
        environment("OMPI_MCA_orte_precondition_transports") + environment("PMIX_NAMESPACE");
  } else if (!environment("MPI_LOCALNRANKS").empty() &&
             take_place(place, "hydra", "PMI_RANK", "PMI_SIZE")) {
    if (environment("MPI_LOCALNRANKS") == environment("PMI_SIZE")) {
      place.key = environment("MPIR_CVAR_CH3_INTERFACE_HOSTNAME") + std::to_string(getppid());
    }
  } else if (take_place(place, "srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS")) {
    place.label.append(".").append(environment("SLURM_STEP_ID"));
    place.key = place.label + "." + environment("SLURM_RESTART_COUNT");
  }
  return place;
}

}  // namespace tcmpi
