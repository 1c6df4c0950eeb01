#include "launcher/program.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <filesystem>
#include <sstream>

#include "base/error.hpp"
#include "base/posix.hpp"

namespace tcmpi::launcher {
namespace {

Error cannot_run(const std::string& program, int cause) {
  const bool missing = cause == ENOENT || cause == ENOTDIR;
  return os_error("cannot run " + program, cause,
                  missing ? Error::not_found : Error::not_executable);
}

/// For a program that is known to be there.
Error cannot_execute(const std::string& program, int cause) {
  if (cause != ENOENT) return cannot_run(program, cause);
  return Error("cannot run " + program + ": its interpreter or loader was not found",
               Error::not_found);
}

/// 0, or why `path` cannot be executed.
int obstacle(const std::string& path) {
  if (access(path.c_str(), X_OK) != 0) return errno;
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored) ? EISDIR : 0;
}

std::vector<char*> pointers(const std::vector<std::string>& words) {
  std::vector<char*> list;
  list.reserve(words.size() + 1);
  for (const std::string& word : words) list.push_back(const_cast<char*>(word.c_str()));
  list.push_back(nullptr);
  return list;
}

}  // namespace

void require_runnable(const std::string& program) {
  if (program.find('/') != std::string::npos) {
    if (const int cause = obstacle(program); cause != 0) throw cannot_run(program, cause);
    return;
  }
  std::istringstream path(std::getenv("PATH") != nullptr ? environment("PATH") + ":"
                                                         : "/bin:/usr/bin");
  for (std::string directory; std::getline(path, directory, ':');) {
    if (obstacle(std::filesystem::path(directory) / program) == 0) return;
  }
  const std::string hint =
      obstacle(program) == 0 ? "; write ./" + program + " for the one here" : "";
  throw Error("cannot run " + program + ": not found in PATH" + hint, Error::not_found);
}

pid_t start_program(const std::vector<std::string>& command,
                    const std::vector<std::string>& environment, const InheritedSignals& signals) {
  const std::vector<char*> arguments = pointers(command);
  const std::vector<char*> variables = pointers(environment);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw os_error("cannot start " + command.front());
  const UniqueFd failures(ends[0]);
  pid_t child = 0;
  int cause = 0;
  {
    const UniqueFd report(ends[1]);
    child = fork();
    if (child < 0) throw os_error("cannot start " + command.front());
    if (child == 0) {
      sigaction(SIGCHLD, &signals.on_child, nullptr);
      sigprocmask(SIG_SETMASK, &signals.mask, nullptr);
      execvpe(arguments.front(), arguments.data(), variables.data());
      cause = errno;
      _exit(write(report.get(), &cause, sizeof cause) < 0 ? Error::not_found : 0);
    }
  }
  if (read(failures.get(), &cause, sizeof cause) != sizeof cause) return child;
  waitpid(child, nullptr, 0);
  throw cannot_execute(command.front(), cause);
}

void become(const std::vector<std::string>& command) {
  const std::vector<char*> arguments = pointers(command);
  execvp(arguments.front(), arguments.data());
  throw cannot_execute(command.front(), errno);
}

void end_like(int wait_status) {
  if (WIFEXITED(wait_status)) _exit(WEXITSTATUS(wait_status));
  const int number = WTERMSIG(wait_status);
  prctl(PR_SET_DUMPABLE, 0);  // the core worth having is the program's
  std::signal(number, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(number);
  _exit(128 + number);
}

}  // namespace tcmpi::launcher
