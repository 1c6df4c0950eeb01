#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace tcmpi {

/// A failure to show to the user: it names the file and the cause, and carries the exit status.
class Error : public std::runtime_error {
 public:
  static constexpr int failure = 1;
  static constexpr int usage = 2;
  static constexpr int not_executable = 126;
  static constexpr int not_found = 127;

  explicit Error(const std::string& message, int exit_status = failure)
      : std::runtime_error(message), exit_status_(exit_status) {}

  [[nodiscard]] int exit_status() const { return exit_status_; }

 private:
  int exit_status_;
};

inline Error os_error(const std::string& what, int code = errno, int exit_status = Error::failure) {
  return Error(what + ": " + std::generic_category().message(code), exit_status);
}

}  // namespace tcmpi
