// How the processes of one job find each other, with nothing in common but the run's directory.
#pragma once

#include <sched.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "base/leftovers.hpp"
#include "base/posix.hpp"

namespace tcmpi::team {

using Secret = std::array<std::uint64_t, 2>;

/// Only the user can read it, so each end knows the other by its secret.
struct Invitation {
  std::array<char, 256> host;
  std::int64_t port;
  Secret password;
  Secret answer;
};

/// What a follower says first.
struct Hello {
  Secret password;
  std::uint64_t machine;
  cpu_set_t cores;
  std::uint32_t threads;
  std::uint8_t is_first;  ///< of its process's links
};

enum class Role : std::uint8_t {
  runs_errands,
  lends_cores,  ///< to threads of the leader's, which then need no copies of anything
  is_spare,
};

struct Welcome {
  Secret answer;
  Role role;
};

/// Equal for processes that could use each other's cores.
std::uint64_t this_machine();

/// A file that the first to come creates, which makes it the leader.
class Meeting {
 public:
  explicit Meeting(std::string path) : path_(std::move(path)) {}
  Meeting(const Meeting&) = delete;
  Meeting& operator=(const Meeting&) = delete;
  ~Meeting() { close(); }

  /// False where another has. Throws where nobody can.
  bool open();
  void invite(const Invitation& invitation);
  /// Shows that the leader lives.
  void touch();
  void close();

  struct Look {
    std::int64_t touched;
    std::optional<Invitation> invitation;
  };

  /// For the others. Nothing where there is no meeting.
  [[nodiscard]] std::optional<Look> look() const;
  void remove_abandoned() const;

 private:
  std::string path_;
  UniqueFd file_;
  std::optional<Leftover> leftover_;
};

}  // namespace tcmpi::team
