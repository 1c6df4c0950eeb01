#include "launcher/stall_plans.hpp"

#include <sys/wait.h>

#include "launcher/run_directory.hpp"

namespace tcmpi::launcher {
namespace {

constexpr const char* silence = "the run's file system does not answer";

[[noreturn]] void give_up(int wait_status) {
  tell_user_if_possible(std::string(silence) +
                        "; ending without it. `tcmpi report` reads what the journals hold");
  end_like(wait_status);
}

}  // namespace

void run_unrecorded(const std::string& why, const std::vector<std::string>& command,
                    const SignalRelay& relay) {
  tell_user_if_possible(why + "; the program runs unrecorded");
  sigaction(SIGCHLD, &relay.inherited().on_child, nullptr);
  pthread_sigmask(SIG_SETMASK, &relay.inherited().mask, nullptr);
  try {
    become(command);
  } catch (const Error& error) {
    tell_user_if_possible(error.what());
    _exit(error.exit_status());
  }
}

bool is_failure_of_disk(const Error& error) {
  const auto is_caused_by = [&](int cause) {
    return std::string_view(error.what()).ends_with(std::generic_category().message(cause));
  };
  return dynamic_cast<const StalledDirectory*>(&error) != nullptr || is_caused_by(ENOSPC) ||
         is_caused_by(EDQUOT);
}

StallWatch::Plan plan_before_the_program(const std::vector<std::string>& command,
                                         const SignalRelay& relay) {
  const auto go_on = [&] { run_unrecorded(silence, command, relay); };
  const auto let_signal_through = [&] {
    if (relay.request_to_end() == 0) return;
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, &relay.inherited().mask, &blocked);
    pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
  };
  return {let_signal_through, go_on};
}

StallWatch::Plan plan_beside_the_program(pid_t program, SignalRelay& relay) {
  const auto end_with_the_program = [program] {
    // It is not reaped, since the stalled thread may yet come back and ask too.
    siginfo_t end{};
    if (waitid(P_PID, program, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || end.si_pid == 0) return;
    give_up(end.si_code == CLD_EXITED ? W_EXITCODE(end.si_status, 0)
                                      : W_EXITCODE(0, end.si_status));
  };
  return {[program, &relay] { relay.relay_to(program); }, end_with_the_program};
}

StallWatch::Plan plan_after_the_program(const StallWatch& stalls, int wait_status) {
  return {nullptr, [&stalls, wait_status] {
            if (const pid_t child = stalls.child(); child > 0) kill(child, SIGKILL);
            give_up(wait_status);
          }};
}

}  // namespace tcmpi::launcher
