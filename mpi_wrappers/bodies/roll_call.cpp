#include "bodies/roll_call.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <future>
#include <thread>

#include "base/clock.hpp"
#include "base/posix.hpp"

namespace tcmpi::mpi {
namespace {

constexpr Nanos patience_with_rank_zero = 2 * second;
// NFS may remember for a while that a name did not exist.
constexpr Nanos patience_with_file_system = 90 * second;

std::string await_link(const std::string& path, Nanos patience) {
  const Nanos deadline = read_clock() + patience;
  for (useconds_t pause = 100;; pause = std::min(2 * pause, 20'000U)) {
    std::string target = read_link(path);
    if (!target.empty() || read_clock() > deadline) return target;
    usleep(pause);
  }
}

}  // namespace

std::string RollCall::marker(Rank rank) const { return directory_ + "/" + std::to_string(rank); }

bool RollCall::answer(Rank launcher_rank, const std::string& clock) const {
  if (directory_.empty()) return false;
  mkdir(directory_.c_str(), 0777);
  return symlink(clock.c_str(), marker(launcher_rank).c_str()) == 0;
}

bool RollCall::answer_within(Nanos patience, Rank launcher_rank, const std::string& clock) const {
  if (directory_.empty()) return false;
  enum class Fate : std::uint8_t { open, answered, given_up };
  const auto fate = std::make_shared<std::atomic<Fate>>(Fate::open);
  const auto settle = [fate](Fate now) {
    Fate before = Fate::open;
    return fate->compare_exchange_strong(before, now);
  };
  std::packaged_task<bool()> task([=, roll_call = *this] {
    const bool answered = roll_call.answer(launcher_rank, clock);
    // The others must not count on a rank that has gone on without them.
    if (!settle(Fate::answered) && answered) unlink(roll_call.marker(launcher_rank).c_str());
    return answered;
  });
  std::future<bool> answered = task.get_future();
  // The thread inherits this mask, and so never takes a signal that is meant for the program.
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  std::thread helper;
  try {
    helper = std::thread(std::move(task));
  } catch (const std::system_error&) {
    settle(Fate::given_up);
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  if (!helper.joinable()) return false;
  answered.wait_for(std::chrono::nanoseconds(patience));
  if (settle(Fate::given_up)) {
    helper.detach();
    return false;
  }
  helper.join();
  return answered.get();
}

bool RollCall::all_here_on_several_clocks(int world_size) const {
  const std::string first = read_link(marker(0));
  bool several = false;
  for (Rank rank = 0; rank < world_size; ++rank) {
    const std::string clock = read_link(marker(rank));
    if (clock.empty()) return false;
    several = several || clock != first;
  }
  return several;
}

bool RollCall::agrees_to_probe(Rank rank, int world_size) const {
  const std::string path = directory_ + "/verdict";
  const std::string yes = "yes-" + std::to_string(world_size);
  // Only rank 0 counts, so that the work grows with the ranks and not with their square.
  if (rank != 0 && !read_link(marker(0)).empty()) {
    const std::string verdict = await_link(path, patience_with_rank_zero);
    if (!verdict.empty()) return verdict == yes;
  }
  const std::string proposal = rank == 0 && all_here_on_several_clocks(world_size) ? yes : "no";
  if (symlink(proposal.c_str(), path.c_str()) == 0) return proposal == yes;
  return await_link(path, errno == EEXIST ? patience_with_file_system : 0) == yes;
}

}  // namespace tcmpi::mpi
