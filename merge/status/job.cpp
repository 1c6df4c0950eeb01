#include "status/job.hpp"

#include <algorithm>

namespace tcmpi::status {

using record::Doing;
using record::ThreadState;

const std::string& Process::text(StringId id) const {
  static const std::string none;
  const auto found = strings.find(id);
  return found != strings.end() ? found->second : none;
}

const record::ProcessState& Process::state() const {
  static const record::ProcessState none{};
  return rows<record::ProcessState>().empty() ? none : rows<record::ProcessState>().back();
}

bool Process::is_main(const ThreadState& thread) const {
  return thread.thread == (info.mpi_thread != 0 ? info.mpi_thread : info.pid);
}

const ThreadState* Process::telling_thread() const {
  const auto weight = [&](const ThreadState& thread) {
    // The threads of NCCL and the driver wait in CUDA all the time.
    const bool waits =
        is_in_a_call(thread) && (is_main(thread) || thread.doing != Doing::in_gpu_call);
    return std::tuple(thread.needs == record::Needs::abort, waits, is_main(thread));
  };
  const auto& threads = rows<ThreadState>();
  return threads.empty() ? nullptr : &*std::ranges::max_element(threads, {}, weight);
}

bool Process::is_starting_mpi() const {
  return std::ranges::any_of(rows<ThreadState>(), [&](const ThreadState& thread) {
    return thread.doing == Doing::in_mpi && record::starts_mpi(text(thread.function));
  });
}

bool Process::is_ending_mpi() const {
  return std::ranges::any_of(rows<ThreadState>(), [&](const ThreadState& thread) {
    return thread.doing == Doing::in_mpi && text(thread.function) == "MPI_Finalize";
  });
}

const Process* Job::find(Rank rank) const {
  const auto found = std::ranges::lower_bound(processes, rank, {}, &Process::rank);
  return found != processes.end() && found->rank() == rank ? &*found : nullptr;
}

std::vector<int> Job::ranks_without_file() const {
  std::vector<int> ranks;
  for (Rank rank = 0; rank < size; ++rank) {
    if (find(rank) == nullptr) ranks.push_back(rank);
  }
  return ranks;
}

bool Job::is_gone(const Process& process) const {
  return process.life == Life::finished || process.life == Life::failed ||
         (live && process.life == Life::killed);
}

bool Job::has_left_mpi(const Process& process) const {
  return is_gone(process) || process.state().finished_mpi != 0 || process.is_ending_mpi();
}

}  // namespace tcmpi::status
