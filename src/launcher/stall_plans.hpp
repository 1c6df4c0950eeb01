// What tcmpi does when the run's file system stalls or is full: the job goes on without it.
#pragma once

#include "base/error.hpp"
#include "launcher/signal_relay.hpp"
#include "launcher/stall_watch.hpp"

namespace tcmpi::launcher {

/// This process becomes the bare program.
StallWatch::Plan plan_before_the_program(const std::vector<std::string>& command,
                                         const SignalRelay& relay);

/// Signals are still passed on, and this process ends when the program does.
StallWatch::Plan plan_beside_the_program(pid_t program, SignalRelay& relay);

/// This process ends as the program did, and leaves its journals.
StallWatch::Plan plan_after_the_program(const StallWatch& stalls, int wait_status);

/// Replaces this process with the bare program, and says why.
[[noreturn]] void run_unrecorded(const std::string& why, const std::vector<std::string>& command,
                                 const SignalRelay& relay);

/// Whether a failure to make the run's directory is the disk's fault, and not the user's.
bool is_failure_of_disk(const Error& error);

/// What `make` returns. Where the disk fails it, the program runs unrecorded.
template <class Make>
auto unless_disk_fails(const std::vector<std::string>& command, const SignalRelay& relay,
                       Make make) {
  try {
    return make();
  } catch (const Error& error) {
    if (is_failure_of_disk(error)) run_unrecorded(error.what(), command, relay);
    throw;
  }
}

}  // namespace tcmpi::launcher
