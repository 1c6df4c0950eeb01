#include "launcher/stall_watch.hpp"

#include <sys/stat.h>
#include <sys/syscall.h>

#include <future>

#include "base/clock.hpp"
#include "base/posix.hpp"
#include "base/text.hpp"

namespace tcmpi::launcher {
namespace {

constexpr Nanos period = 500 * millisecond;
// A call that is tried again and again still uses a little.
constexpr Nanos least_work = 2 * millisecond;

}  // namespace

StallWatch::StallWatch(Nanos patience) : patience_(patience), owner_(gettid()) {
  struct stat output {};
  stderr_is_a_file_ = fstat(STDERR_FILENO, &output) == 0 && S_ISREG(output.st_mode);
  if (pthread_getcpuclockid(pthread_self(), &owners_clock_) != 0) return;
  try {
    thread_ = std::thread([this] { run(); });
  } catch (const std::system_error&) {
    return;
  }
}

StallWatch::~StallWatch() {
  {
    const std::lock_guard lock(mutex_);
    ends_ = true;
  }
  ending_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void StallWatch::follow(Plan plan) {
  const std::lock_guard lock(mutex_);
  plan_ = std::move(plan);
  beat();
}

Nanos StallWatch::work_done() const {
  clockid_t childs_clock{};
  const pid_t child = child_;
  const bool has_child = child > 0 && clock_getcpuclockid(child, &childs_clock) == 0;
  return beats_ * least_work + read_clock(owners_clock_) +
         (has_child ? read_clock(childs_clock) : 0);
}

/// With its arguments. Empty where the kernel does not say.
std::string StallWatch::call_in_progress() const {
  const pid_t child = child_;
  return read_small_file("/proc/" + std::to_string(child > 0 ? child : owner_) + "/syscall");
}

bool StallWatch::waits_for_a_reader(const std::string& call) const {
  return !stderr_is_a_file_ && call.starts_with(std::to_string(SYS_write) + " 0x2 ");
}

void StallWatch::run() {
  std::unique_lock lock(mutex_);
  Nanos last_work = work_done();
  std::string last_call;
  // Counted in rounds, so that the time for which the whole job was suspended is no stall.
  for (Nanos stalled = 0, in_one_call = 0;
       !ending_.wait_for(lock, std::chrono::nanoseconds(period), [&] { return ends_; });) {
    stalled += period;
    if (const Nanos work = work_done(); std::abs(work - last_work) >= least_work) {
      last_work = work;
      stalled = 0;
    }
    if (stalled >= second && plan_.soon) plan_.soon();
    if (stalled == 0) continue;
    // Calls that return, however slowly, are progress too.
    const std::string call = call_in_progress();
    if (std::exchange(last_call, call) != call || waits_for_a_reader(call)) in_one_call = 0;
    in_one_call += period;
    if (std::min(stalled, in_one_call) >= patience_ && plan_.in_the_end) plan_.in_the_end();
  }
}

void tell_user_if_possible(const std::string& message) {
  std::packaged_task<void()> task([message] { tell_user(message); });
  const std::future<void> told = task.get_future();
  try {
    std::thread(std::move(task)).detach();
  } catch (const std::system_error&) {
    return;
  }
  told.wait_for(std::chrono::seconds(1));
}

}  // namespace tcmpi::launcher
