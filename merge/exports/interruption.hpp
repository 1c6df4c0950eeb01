// A signal's handler cannot remove a directory that is still being filled. So the signal is held
// until the work has stopped and cleaned up after itself.
#pragma once

#include <array>
#include <csignal>

namespace tcmpi::exports {

/// Holds SIGINT, SIGTERM and SIGHUP while it lives, and then raises the one that came.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();

 private:
  std::array<struct sigaction, 3> earlier_{};
};

/// Throws where a signal is being held.
void stop_if_interrupted();

}  // namespace tcmpi::exports
