#pragma once

#include <unordered_map>

#include "state/code_names.hpp"

namespace tcmpi::state {

/// Whether a function asks if something has come, and returns either way.
bool polls(std::string_view function);

/// Each thread's latest MPI calls.
class CallBook {
 public:
  struct Call {
    Ticks start{};
    Ticks end{};
    std::uint64_t site = 0;
    StringId function = 0;
  };

  struct Thread {
    Call last;                ///< readings of the clock aside
    Ticks work_end{};         ///< of the last that was no poll either
    std::uint64_t batch = 0;  ///< the last that had any of its calls
  };

  void add(const record::Batch& batch, const CodeNames& names);

  [[nodiscard]] Thread of(ThreadId thread) const;

  /// For threads that have ended.
  template <class IsGone>
  void forget(IsGone is_gone) {
    std::erase_if(threads_, [&](const auto& entry) { return is_gone(entry.first); });
  }

 private:
  std::unordered_map<ThreadId, Thread> threads_;
  std::uint64_t batches_ = 0;
};

}  // namespace tcmpi::state
