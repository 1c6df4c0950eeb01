#pragma once

#include <atomic>
#include <list>
#include <thread>

#include "parallel/tasks.hpp"
#include "team/link.hpp"
#include "team/meeting.hpp"

namespace tcmpi::team {

/// While it lives, the job's other processes may join and take parallel tasks. Nothing waits for
/// them, and one that is lost costs only its task's time.
class Leader {
 public:
  /// The meeting is open, and is closed with this. `threads` are this process's own.
  Leader(Meeting& meeting, Listener::Reach reach, int followers, unsigned threads,
         unsigned most_threads);
  Leader(const Leader&) = delete;
  Leader& operator=(const Leader&) = delete;
  ~Leader();

 private:
  void keep_the_door(const std::stop_token& stop);
  void admit(Link link);
  bool borrow_cores(const Hello& hello);

  Meeting& meeting_;
  Listener listener_;
  Invitation invitation_{};
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::atomic<int> awaited_;
  cpu_set_t cores_{};
  int threads_;
  int most_threads_;
  std::list<Link> links_;
  std::list<parallel::Threads> borrowed_;
  std::vector<std::jthread> delegators_;
  std::jthread doorkeeper_;
};

}  // namespace tcmpi::team
