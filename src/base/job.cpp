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

constexpr const char* torchrun_variable = "TORCHELASTIC_RUN_ID";
constexpr const char* hydra_variable = "MPI_LOCALNRANKS";

struct Ancestor {
  pid_t pid;
  int generation;
};

bool was_started_with(const std::string& process, const std::string& variable) {
  const std::string entries = '\0' + read_small_file(process + "/environ");
  return entries.find('\0' + variable + "=") != std::string::npos;
}

/// 0 where that is not known.
pid_t parent_of(pid_t process) {
  const std::string status = read_small_file("/proc/" + std::to_string(process) + "/status");
  constexpr std::string_view label = "\nPPid:";
  const std::size_t line = status.find(label);
  return line == std::string::npos ? 0 : std::atoi(&status[line + label.size()]);
}

/// The nearest one that was started without the variable, or that cannot be looked into.
Ancestor setter_of(const std::string& variable) {
  for (Ancestor ancestor{getppid(), 1};; ++ancestor.generation) {
    const std::string process = "/proc/" + std::to_string(ancestor.pid);
    if (!was_started_with(process, variable)) return ancestor;
    ancestor.pid = parent_of(ancestor.pid);
  }
}

/// Whether the variable was set below any launcher of tasks. Either may have started the other.
bool is_innermost(const char* variable) {
  if (environment(variable).empty()) return false;
  for (const char* other : {"OMPI_COMM_WORLD_SIZE", hydra_variable, "SLURM_STEP_NUM_TASKS"}) {
    if (!environment(other).empty()) {
      return setter_of(variable).generation < setter_of(other).generation;
    }
  }
  return true;
}

std::string slurm_step() {
  return environment("SLURM_JOB_ID") + "." + environment("SLURM_STEP_ID");
}

/// A requeued job keeps its id, and counts its steps from 0 again.
std::string slurm_restarts() { return environment("SLURM_RESTART_COUNT"); }

/// An array's task has a job id of its own, but squeue shows it by this name.
std::string slurm_task_suffix() {
  const auto array = slurm_number("SLURM_ARRAY_JOB_ID");
  const auto task = slurm_number("SLURM_ARRAY_TASK_ID");
  return array && task ? "-" + std::to_string(*array) + "_" + std::to_string(*task) : "";
}

/// What follows `label` in a process's `environ` or `cmdline`, up to the end of that entry.
std::string entry_after(pid_t process, const char* file, const std::string& label) {
  const std::string entries =
      '\0' + read_small_file("/proc/" + std::to_string(process) + "/" + file);
  const std::size_t start = entries.find('\0' + label);
  return start == std::string::npos ? "" : &entries[start + 1 + label.size()];
}

/// A batch job inherits the variables of the step that submitted it. Its daemon's title, such as
/// "slurmstepd: [4711.batch]", gives that away.
bool has_own_slurm_step() {
  constexpr const char* variable = "SLURM_STEP_NUM_TASKS";
  return !environment(variable).empty() &&
         entry_after(setter_of(variable).pid, "cmdline", "slurmstepd: [").find(".batch") ==
             std::string::npos;
}

/// From inside a container, the variables of each rank's own starter are hidden as well as the
/// proxy's. Their command lines are not.
pid_t hydra_proxy() {
  const pid_t nearest = setter_of(hydra_variable).pid;
  for (pid_t process = nearest; process != 0; process = parent_of(process)) {
    if (!entry_after(process, "cmdline", std::string("--control-port") + '\0').empty()) {
      return process;
    }
  }
  return nearest;
}

/// Hydra gives no id, but all of a job's proxies are told the address of its mpiexec.
std::string hydra_key() {
  const pid_t proxy = hydra_proxy();
  const auto option = [&](const std::string& name) {
    return entry_after(proxy, "cmdline", name + '\0');
  };
  std::string key = option("--control-port");
  if (environment(hydra_variable) == environment("PMI_SIZE")) {
    key += environment("MPIR_CVAR_CH3_INTERFACE_HOSTNAME") + std::to_string(proxy);
  }
  // Ports and process ids come round again. Proxies that srun has started share a step.
  key += option("--launcher") == "slurm" ? slurm_step() : environment("SLURM_JOB_ID");
  return key + "." + slurm_restarts();
}

std::string master() { return environment("MASTER_ADDR") + ":" + environment("MASTER_PORT"); }

/// It outlasts a restart, which may change the nodes, the master and its port.
std::string torchrun_key() {
  const std::string id = environment(torchrun_variable);
  const bool is_named = id != "none";
  const bool may_restart = parse_integer(environment("TORCHELASTIC_MAX_RESTARTS")) > 0;
  const bool on_one_node = environment("LOCAL_WORLD_SIZE") == environment("WORLD_SIZE");
  std::string place;
  if (on_one_node && !(is_named && may_restart)) {
    place = std::to_string(setter_of(torchrun_variable).pid);
  } else if (!is_named) {
    place = may_restart ? environment("MASTER_ADDR") : master();
  }
  return id + " " + place + " " + slurm_step();
}

}  // namespace

std::optional<std::int64_t> slurm_number(const char* variable) {
  constexpr std::int64_t first_special = 0xfffffff0;
  const auto number = parse_integer(environment(variable));
  return number && *number >= 0 && *number < first_special ? number : std::nullopt;
}

bool is_task_of_srun() {
  return environment(hydra_variable).empty() && environment("OMPI_COMM_WORLD_SIZE").empty() &&
         has_own_slurm_step();
}

std::string slurm_node_name() {
  // Hydra hands the first node's variables to the ranks of all nodes.
  if (environment(hydra_variable).empty()) return environment("SLURMD_NODENAME");
  return entry_after(setter_of(hydra_variable).pid, "environ", "SLURMD_NODENAME=");
}

std::optional<JobPlace> worker_place_from_environment() {
  JobPlace place;
  // PyTorch's convention, which other launchers follow too. RANK alone could mean anything.
  if ((environment("LOCAL_RANK").empty() && environment("MASTER_ADDR").empty()) ||
      !take_place(place, "torchrun", "RANK", "WORLD_SIZE")) {
    return std::nullopt;
  }
  place.attempt =
      static_cast<int>(parse_integer(environment("TORCHELASTIC_RESTART_COUNT")).value_or(0));
  place.agent = environment(torchrun_variable).empty() ? 0 : setter_of(torchrun_variable).pid;
  return place;
}

JobPlace job_place_from_environment() {
  JobPlace place;
  place.label = environment("SLURM_JOB_ID");
  // The innermost launcher wins: under mpirun, Slurm's variables describe the script or a daemon.
  if (is_innermost(torchrun_variable) && take_place(place, "torchrun", "RANK", "WORLD_SIZE")) {
    place.key = torchrun_key();
  } else if (take_place(place, "mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE")) {
    // Open MPI 4's namespace is a 16-bit hash that repeats; its transport key is random.
    place.key =
        environment("OMPI_MCA_orte_precondition_transports") + environment("PMIX_NAMESPACE");
  } else if (!environment(hydra_variable).empty() &&
             take_place(place, "hydra", "PMI_RANK", "PMI_SIZE")) {
    place.key = hydra_key();
  } else if (has_own_slurm_step() &&
             take_place(place, "srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS")) {
    place.label.append(".").append(environment("SLURM_STEP_ID"));
    place.key = slurm_step() + "." + slurm_restarts();
  }
  // Other launchers of workers give no id. A script that only repeats its task's place is none.
  if (const auto worker = worker_place_from_environment();
      worker && worker->agent == 0 && worker->size > place.size && is_innermost("RANK")) {
    place.launcher = worker->launcher;
    place.rank = worker->rank;
    place.size = worker->size;
    place.label = environment("SLURM_JOB_ID");
    place.key = master() + " " + slurm_step();
  }
  place.label += slurm_task_suffix();
  // Their key outlasts a requeue, so that a directory given with -o takes it as another attempt.
  if (place.launcher == "torchrun" && !slurm_restarts().empty()) {
    place.label += "-restart-" + slurm_restarts();
  }
  return place;
}

}  // namespace tcmpi
