// How a recorded process reaches its tcmpi parent: datagrams to an abstract Unix socket. The
// process keeps no descriptor open, so the program is free to close them all.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "base/posix.hpp"

namespace tcmpi::ring {

/// What the parent tells the collectors, through the program's environment.
namespace variable {
constexpr const char* mailbox = "TCMPI_PARENT_MAILBOX";
constexpr const char* ticks = "TCMPI_PARENT_TICKS";
constexpr const char* roll_call = "TCMPI_PARENT_ROLL_CALL";
constexpr const char* orders = "TCMPI_PARENT_ORDERS";
}  // namespace variable

/// Hands a ring's memory to the parent. Throws where it cannot.
void send_ring(const std::string& mailbox, const UniqueFd& memory);

/// Asks the parent to drain now. False where there is no parent any more.
bool send_wake_up(const std::string& mailbox) noexcept;

class Mailbox {
 public:
  struct Letter {
    pid_t sender = 0;
    UniqueFd memory;  ///< none in a wake-up
  };

  Mailbox();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int descriptor() const { return socket_.get(); }

  /// The next waiting letter from a process of this user.
  std::optional<Letter> receive();

 private:
  std::string name_;
  UniqueFd socket_;
};

}  // namespace tcmpi::ring
