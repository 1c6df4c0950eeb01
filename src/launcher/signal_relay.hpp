#pragma once

#include <atomic>

#include "base/posix.hpp"
#include "launcher/program.hpp"

namespace tcmpi::launcher {

/// Passes the signals that are sent to tcmpi on to the program, once.
///
/// Terminals and job launchers signal the whole process group, so the program mostly has its own
/// copy, and a second one could cut short its checkpoint. Nothing in a signal says how it was
/// addressed, so a tiny witness process sits in the group: what it got too is not passed on.
class SignalRelay {
 public:
  /// Blocks the signals in this process for good.
  SignalRelay();

  [[nodiscard]] const InheritedSignals& inherited() const { return inherited_; }

  /// Readable when a signal has come, the program's end included.
  [[nodiscard]] int descriptor() const { return signals_.get(); }

  /// Only once the program exists, as it has no copy of a signal that came before.
  void start_witness();

  void relay_to(pid_t program);

  /// The first signal that has asked the job to end, be it passed on or still waiting, or 0.
  [[nodiscard]] int request_to_end() const;

  /// Ends the witness.
  void stop();

 private:
  bool witness_got(int number);

  InheritedSignals inherited_{};
  UniqueFd signals_;
  UniqueFd witness_socket_;
  pid_t witness_ = -1;
  std::atomic<int> request_to_end_{0};
};

}  // namespace tcmpi::launcher
