#include "entry/function.hpp"

#include <pthread.h>

#include "entry/symbols.hpp"

namespace tcmpi::mpi {

void* NextSymbol::find_next() noexcept {
  void* found = find_next_symbol(name());
  next_.store(found, std::memory_order_relaxed);
  return found;
}

StringId Function::store_name(ThreadRecorder& recorder) noexcept {
  static std::atomic<Function*> last_named{nullptr};
  // A child that starts MPI after a fork has strings of its own.
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] {
    for (Function* one = last_named; one != nullptr; one = one->named_before_) one->name_id_ = 0;
  });
  if (!listed_.exchange(true)) named_before_ = last_named.exchange(this);
  const StringId id = recorder.intern(name());
  name_id_.store(id, std::memory_order_relaxed);
  return id;
}

}  // namespace tcmpi::mpi
