#include "entry/function.hpp"

#include <pthread.h>

#include "entry/symbols.hpp"

namespace tcmpi::mpi {
namespace {

std::atomic<Function*> last_named{nullptr};

}  // namespace

void* NextSymbol::find_next() noexcept {
  void* found = find_next_symbol(name());
  next_.store(found, std::memory_order_relaxed);
  return found;
}

const Function* Function::named(StringId id) noexcept {
  const Function* one = last_named;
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
