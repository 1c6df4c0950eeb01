#include "entry/entries.hpp"

#include <cstdio>
#include <string>

namespace tcmpi::mpi {
namespace {

constexpr Word some_error = 16;  // MPI_ERR_OTHER or MPI_ERR_INTERN, as the MPI has it

Word fail() { return some_error; }

}  // namespace

Word report_missing(const NextSymbol& symbol) noexcept {
  std::fprintf(stderr, "tcmpi: the program called %s, which no loaded library has\n",
               symbol.name());
  return some_error;
}

void* Entry::find_target(void* site) noexcept {
  void* target = function.next();
  if (target == nullptr) {
    report_missing(function);
    return address_of(fail);
  }
  if (void* other = function.in_callers_own_mpi(site)) return other;
  if (void* usual = usual_target.load(std::memory_order_acquire)) return usual;
  if (function.role() == Role::starts) prepare_start();
  if (is_covered(function)) {
    if (void* body = find_body(function)) {
      target = body;
    } else if (ThreadRecorder* recorder = collector::recorder()) {
      collector::guarded(*recorder, [&] {
        recorder->note(record::Source::mpi, record::SourceState::recording,
                       std::string(function.name()) +
                           " is newer than the MPI that tcmpi was built with, and is not recorded");
      });
    }
  }
  (function.is_global() ? known_target : usual_target).store(target, std::memory_order_release);
  return target;
}

void* Entry::profiling_form() noexcept {
  void* known = known_profiling_form.load(std::memory_order_relaxed);
  if (known != nullptr) return known;
  std::array<char, 64> name{};
  std::snprintf(name.data(), name.size(), "P%s", function.name());
  known = find_next_symbol(name.data());
  known_profiling_form.store(known, std::memory_order_relaxed);
  return known != nullptr ? known : address_of(fail);
}

}  // namespace tcmpi::mpi
