// Shares one piece of work among the processes that mpirun or srun has started. They talk over TCP
// and not MPI, so any launcher and any MPI will do, and none hangs when only some of them come.
#pragma once

#include <functional>
#include <string>

#include "team/link.hpp"

namespace tcmpi::team {

struct Plan {
  std::string directory;  ///< which they all see
  std::string version;    ///< only those that have the same work together
  unsigned threads;
  unsigned most_threads;  ///< in the leader, with those on cores that others lend it

  /// Called in one process, whose parallel tasks the others then take too.
  std::function<void()> lead;
  /// Called in the others, on any thread, for each task that the leader delegates.
  std::function<void(Link&)> run_errand;
};

/// Returns when the leader is done. Outside a job of several processes it just leads.
void work_together(const Plan& plan);

}  // namespace tcmpi::team
