#include "base/leftovers.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <climits>
#include <csignal>

namespace tcmpi {
namespace {

/// A handler may run on any thread and at any moment, so the path is never freed under it.
struct Slot {
  std::atomic<bool> taken = false;
  std::atomic<bool> filled = false;
  std::array<char, PATH_MAX> path{};
};

std::array<Slot, 4> slots;

void remove_and_end(int number) {
  for (const Slot& slot : slots) {
    if (slot.filled) unlink(slot.path.data());
  }
  signal(number, SIG_DFL);
  raise(number);
}

}  // namespace

void remove_leftovers_on_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (signal(number, remove_and_end) == SIG_IGN) signal(number, SIG_IGN);  // as under nohup
  }
}

Leftover::Leftover(const std::string& path) {
  while (slot_ < slots.size() && slots[slot_].taken.exchange(true)) ++slot_;
  if (slot_ == slots.size() || path.size() >= PATH_MAX) return;
  Slot& slot = slots[slot_];
  slot.path[path.copy(slot.path.data(), path.size())] = '\0';
  slot.filled = true;
}

Leftover::~Leftover() {
  if (slot_ == slots.size()) return;
  slots[slot_].filled = false;
  slots[slot_].taken = false;
}

}  // namespace tcmpi
