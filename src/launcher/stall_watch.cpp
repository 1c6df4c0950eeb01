#include "launcher/stall_watch.hpp"

#include <future>

#include "base/clock.hpp"
#include "base/text.hpp"

namespace tcmpi::launcher {
namespace {

constexpr Nanos period = 500 * millisecond;
// A call that is tried again and again still uses a little.
constexpr Nanos least_work = 2 * millisecond;

}  // namespace

StallWatch::StallWatch(Nanos patience) : patience_(patience) {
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

void StallWatch::run() {
  std::unique_lock lock(mutex_);
  Nanos last_work = work_done();
  // Counted in rounds, so that the time for which the whole job was suspended is no stall.
  for (Nanos stalled = 0;
       !ending_.wait_for(lock, std::chrono::nanoseconds(period), [&] { return ends_; });) {
    stalled += period;
    if (const Nanos work = work_done(); std::abs(work - last_work) >= least_work) {
      last_work = work;
      stalled = 0;
    }
    if (stalled >= second && plan_.soon) plan_.soon();
    if (stalled >= patience_ && plan_.in_the_end) plan_.in_the_end();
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
