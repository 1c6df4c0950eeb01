#pragma once

#include <sys/types.h>

#include <csignal>
#include <string>
#include <vector>

namespace tcmpi::launcher {

/// Throws, with a shell's exit status, unless `program` names something that can be run.
void require_runnable(const std::string& program);

/// The signal state that tcmpi was started with, and that the program must start with too.
struct InheritedSignals {
  sigset_t mask;
  struct sigaction on_child;
};

/// Starts the program in this process's group. Throws where it cannot be executed.
pid_t start_program(const std::vector<std::string>& command,
                    const std::vector<std::string>& environment, const InheritedSignals& signals);

/// Replaces this process with the program. Throws where it cannot be executed.
[[noreturn]] void become(const std::vector<std::string>& command);

/// Ends this process the way that `wait_status` says the program ended.
[[noreturn]] void end_like(int wait_status);

}  // namespace tcmpi::launcher
