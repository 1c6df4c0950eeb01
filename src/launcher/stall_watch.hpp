#pragma once

#include <sys/types.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "base/units.hpp"

namespace tcmpi::launcher {

/// Acts for the thread that made it, when a file system keeps that one waiting. Any call on a file
/// may block for ever, so the sign is that the thread, and its child, use no processor time
/// and stay in one system call.
class StallWatch {
 public:
  /// Both are called again and again while the stall lasts, and neither may touch the run's files.
  struct Plan {
    std::function<void()> soon;        ///< after a second
    std::function<void()> in_the_end;  ///< once the patience has run out
  };

  /// Where there is no thread to be had, it does nothing.
  explicit StallWatch(Nanos patience);
  StallWatch(const StallWatch&) = delete;
  StallWatch& operator=(const StallWatch&) = delete;
  ~StallWatch();

  /// Once this returns, the earlier plan is not acted on.
  void follow(Plan plan);

  /// For a thread that is well, but mostly asleep.
  void beat() { ++beats_; }

  /// The process that the thread is waiting for, or 0.
  void set_child(pid_t child) { child_ = child; }
  [[nodiscard]] pid_t child() const { return child_; }

  /// Keeps the plan from being acted on.
  [[nodiscard]] std::unique_lock<std::mutex> hold() { return std::unique_lock(mutex_); }

 private:
  void run();
  [[nodiscard]] Nanos work_done() const;
  [[nodiscard]] std::string call_in_progress() const;
  [[nodiscard]] bool waits_for_a_reader(const std::string& call) const;

  Nanos patience_;
  pid_t owner_;
  bool stderr_is_a_file_ = false;
  clockid_t owners_clock_{};
  std::atomic<std::int64_t> beats_{0};
  std::atomic<pid_t> child_{0};
  std::mutex mutex_;
  std::condition_variable ending_;
  bool ends_ = false;
  Plan plan_;
  std::thread thread_;
};

/// As tell_user, but it waits only briefly, since stderr may be a file on that same file system.
void tell_user_if_possible(const std::string& message);

}  // namespace tcmpi::launcher
