// Fortran's calls go on to MPI's own binding as they are, so its sentinels, hidden lengths, array
// descriptors and optional arguments stay its own business. The binding then calls the C function,
// and there the bodies read the arguments. Where it calls PMPI_ names, those calls are redirected.
#pragma once

#include <optional>

#include "entry/entries.hpp"

namespace tcmpi::mpi {

class FortranSymbol : public NextSymbol {
 public:
  using NextSymbol::NextSymbol;

  /// Sees to it that the binding's C calls come to the wrappers.
  void prepare() noexcept {
    if (!prepared_.load(std::memory_order_acquire)) [[unlikely]]
      redirect_binding();
  }

 private:
  void redirect_binding() noexcept;

  std::atomic<bool> prepared_{false};
};

/// What stands in a binding for the PMPI_ functions that have bodies, sorted by name.
std::span<const Body> entries_for_bindings();

/// Makes a Fortran call known to the C wrappers, and records it where none of them has.
class FortranScope {
 public:
  FortranScope(ThreadRecorder& recorder, Function& function, void* site, Fold fold) noexcept;
  FortranScope(const FortranScope&) = delete;
  FortranScope& operator=(const FortranScope&) = delete;
  ~FortranScope();

 private:
  ThreadRecorder& recorder_;
  FortranCall call_;
  FortranCall* outer_;
  std::optional<Call> only_timed_;
};

template <Result kind, class... Words>
[[gnu::noinline]] Returned<kind> call_fortran(FortranSymbol& symbol, Function& function, void* site,
                                              Words... words) {
  void* next = symbol.next();
  if (next == nullptr) [[unlikely]]
    return without_mpi<kind>(symbol, words...);
  if (void* other = symbol.in_callers_own_mpi(site))
    return forward<Returned<kind>>(other, words...);
  if (function.role() == Role::starts) prepare_start();
  ThreadRecorder* recorder = is_covered(function) ? collector::recorder() : nullptr;
  // One binding, or another tool, may hand a call on to a second binding.
  const FortranCall* outer = recorder != nullptr ? recorder->fortran_call : nullptr;
  if (recorder != nullptr) symbol.prepare();
  if (recorder == nullptr ||
      (outer != nullptr && (function.role() == Role::timed || outer->awaits(function)))) {
    return forward<Returned<kind>>(next, words...);
  }
  const FortranScope scope(*recorder, function, site,
                           kind == Result::seconds ? Fold::clock_reading : Fold::no);
  return forward<Returned<kind>>(next, words...);
}

/// A call of pmpi_send from Fortran comes here too, and stays unrecorded as it asks.
template <Entry& entry, class... Words>
[[gnu::always_inline]] inline Word enter_from_binding(Words... words) {
  void* next = entry.profiling_form();
  const ThreadRecorder* recorder = collector::this_thread;
  FortranCall* call = recorder != nullptr ? recorder->fortran_call : nullptr;
  if (call == nullptr || !call->awaits(entry.function)) return forward(next, words...);
  call->next = next;
  return enter_body<entry>(words...);
}

}  // namespace tcmpi::mpi
