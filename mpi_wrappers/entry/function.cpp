#include "entry/function.hpp"

#include <pthread.h>

#include "base/hash.hpp"
#include "entry/symbols.hpp"

namespace tcmpi::mpi {
namespace {

std::atomic<Function*> last_named{nullptr};

}  // namespace

void* NextSymbol::find_next() noexcept {
  is_global_ = is_in_global_scope(name());
  void* found = find_next_symbol(name());
  next_.store(found, std::memory_order_relaxed);
  return found;
}

void* NextSymbol::look_in_callers_own_mpi(void* site) noexcept {
  struct Answer {
    const NextSymbol* symbol;
    void* site;
    void* definition;
  };
  constexpr int bits = 7;
  static thread_local std::array<Answer, 1 << bits> answers{};
  Answer& answer =
      answers[hash_step(reinterpret_cast<Word>(this), reinterpret_cast<Word>(site)) >> (64 - bits)];
  if (answer.symbol != this || answer.site != site) {
    answer = {this, site, find_in_other_mpi(site, name(), next())};
  }
  return answer.definition;
}

bool Function::any_named(std::string_view prefix) noexcept {
  const Function* one = last_named;
  while (one != nullptr && !std::string_view(one->name()).starts_with(prefix))
    one = one->named_before_;
  return one != nullptr;
}

Function* Function::named(StringId id) noexcept {
  Function* one = last_named;
  while (one != nullptr && one->name_id_ != id) one = one->named_before_;
  return one;
}

StringId Function::store_name(ThreadRecorder& recorder) noexcept {
  // A child that starts MPI after a fork has strings of its own.
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] {
    for (Function* one = last_named; one != nullptr; one = one->named_before_) one->name_id_ = 0;
  });
  if (!listed_.exchange(true)) {
    named_before_ = last_named;
    while (!last_named.compare_exchange_weak(named_before_, this)) {
    }
  }
  const StringId id = recorder.intern(name());
  name_id_.store(id, std::memory_order_relaxed);
  return id;
}

}  // namespace tcmpi::mpi
