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

const ThreadState* Process::telling_thread() const {
  return record::telling_thread(rows<ThreadState>(), main_thread());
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
