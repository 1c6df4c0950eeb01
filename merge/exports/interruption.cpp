#include "exports/interruption.hpp"

#include <atomic>

#include "base/error.hpp"

namespace tcmpi::exports {
namespace {

constexpr std::array signals{SIGINT, SIGTERM, SIGHUP};

std::atomic<int> held = 0;

}  // namespace

HeldSignals::HeldSignals() {
  struct sigaction hold {};
  hold.sa_handler = [](int number) { held = number; };
  hold.sa_flags = SA_RESTART;
  for (std::size_t index = 0; index < signals.size(); ++index) {
    sigaction(signals[index], nullptr, &earlier_[index]);
    if (earlier_[index].sa_handler != SIG_IGN) sigaction(signals[index], &hold, nullptr);
  }
}

HeldSignals::~HeldSignals() {
  for (std::size_t index = 0; index < signals.size(); ++index) {
    sigaction(signals[index], &earlier_[index], nullptr);
  }
  if (const int number = held.exchange(0)) raise(number);
}

void stop_if_interrupted() {
  if (held != 0) throw Error("interrupted");
}

}  // namespace tcmpi::exports
