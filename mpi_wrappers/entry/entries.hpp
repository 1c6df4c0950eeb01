// What the generated C entries do with their arguments.
#pragma once

#include <tuple>
#include <type_traits>

#include "entry/call.hpp"
#include "entry/choice.hpp"

namespace tcmpi::mpi {

enum class Result : std::uint8_t {
  error_code,
  answer,  ///< an error code, and whether MPI has started or finished in the first argument
  value,
  seconds,
};

template <Result kind>
using Returned = std::conditional_t<kind == Result::seconds, double, Word>;

template <class Value = Word, class... Words>
[[gnu::always_inline]] inline Value forward(void* function, Words... words) {
  return reinterpret_cast<Value (*)(Words...)>(function)(words...);
}

/// Says on stderr that no loaded library has the symbol, and gives an error code.
Word report_missing(const NextSymbol& symbol) noexcept;

template <Result kind, class... Words>
Returned<kind> without_mpi(const NextSymbol& symbol, [[maybe_unused]] Words... words) {
  if constexpr (kind == Result::answer) {
    // A library with a weak reference to MPI_Initialized finds the wrapper, and so may ask.
    *reinterpret_cast<int*>(std::get<0>(std::tuple(words...))) = 0;  // NOLINT(*-int-to-ptr)
    return 0;
  } else {
    const Word error = report_missing(symbol);
    return kind == Result::error_code ? error : 0;
  }
}

/// For a function whose arguments mean nothing to tcmpi.
template <Result kind, class... Words>
[[gnu::noinline]] Returned<kind> time_call(Function& function, void* site, Words... words) {
  void* next = function.next();
  if (next == nullptr) [[unlikely]]
    return without_mpi<kind>(function, words...);
  if (void* other = function.in_callers_own_mpi(site))
    return forward<Returned<kind>>(other, words...);
  ThreadRecorder* recorder = is_covered(function) ? collector::recorder() : nullptr;
  // What a Fortran binding asks MPI, in order to convert a call, is not the program's call.
  if (recorder == nullptr || recorder->fortran_call != nullptr) {
    return forward<Returned<kind>>(next, words...);
  }
  Call call(*recorder, Origin(*recorder, function, site));
  if (kind == Result::seconds) call.fold_as(Fold::clock_reading);
  const auto result = forward<Returned<kind>>(next, words...);
  if (kind == Result::error_code || kind == Result::answer) call.returned(static_cast<int>(result));
  return result;
}

struct Entry {
  /// The wrapper with the body, or else the definition that a call from `site` would reach.
  void* find_target(void* site) noexcept;
  /// MPI's own PMPI_ function.
  void* profiling_form() noexcept;

  Function function;
  std::atomic<void*> known_target{nullptr};  ///< only where it serves every caller
  std::atomic<void*> usual_target{nullptr};
  std::atomic<void*> known_profiling_form{nullptr};
};

// These end in a jump, not a call, so that the body's wrapper sees the program's return address.

template <Entry& entry, class... Words>
[[gnu::noinline]] Word enter_body_first(Words... words) {
  return forward(entry.find_target(__builtin_return_address(0)), words...);
}

template <Entry& entry, class... Words>
[[gnu::always_inline]] inline Word enter_body(Words... words) {
  void* target = entry.known_target.load(std::memory_order_acquire);
  if (target == nullptr) [[unlikely]]
    return enter_body_first<entry>(words...);
  return forward(target, words...);
}

}  // namespace tcmpi::mpi
