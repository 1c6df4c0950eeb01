#pragma once

#include <atomic>
#include <cstdint>

#include "records/process.hpp"

namespace tcmpi::ring {

/// Whether a process records. It and its parent both put holds on it, and take them off.
class Gate {
 public:
  class State {
   public:
    explicit State(std::uint64_t word) : word_(word) {}

    [[nodiscard]] bool open() const { return (word_ & holds) == 0; }
    [[nodiscard]] bool has(record::Hold hold) const { return (word_ & bit_of(hold)) != 0; }

    [[nodiscard]] bool closed_for_good() const {
      return has(record::Hold::duration) || has(record::Hold::size);
    }

    [[nodiscard]] bool has_opened_since(State earlier) const {
      return (word_ & ~holds) != (earlier.word_ & ~holds);
    }

   private:
    std::uint64_t word_;
  };

  [[nodiscard]] State state() const { return State(word_.load(std::memory_order_relaxed)); }

  /// False where that changes nothing.
  bool set(record::Hold hold, bool held) {
    std::uint64_t before = word_.load();
    std::uint64_t after = 0;
    do {
      if (State(before).has(hold) == held || State(before).closed_for_good()) return false;
      after = before ^ bit_of(hold);
      if (State(after).open()) after += one_opening;
    } while (!word_.compare_exchange_weak(before, after));
    return true;
  }

 private:
  // A bit for each hold, and above those the number of times that the last one was taken off.
  static constexpr std::uint64_t holds = 0xff;
  static constexpr std::uint64_t one_opening = holds + 1;

  std::atomic<std::uint64_t> word_;
};

}  // namespace tcmpi::ring
