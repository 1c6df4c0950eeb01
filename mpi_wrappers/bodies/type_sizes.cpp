#include "bodies/type_sizes.hpp"

#include <mutex>

#include "bodies/handle_map.hpp"

namespace tcmpi::mpi {
namespace {

struct Freed {
  Ticks when;
  std::int64_t size;
};

std::mutex mutex;
auto* const freed_types = new HandleMap<Freed>;  // never destroyed: exit handlers may call MPI

bool is_predefined([[maybe_unused]] MPI_Datatype type) {
#if defined(OPEN_MPI)
  int count = 0;
  int combiner = MPI_UNDEFINED;
  pmpi.Type_get_envelope(type, &count, &count, &count, &combiner);
  return combiner == MPI_COMBINER_NAMED;
#elif defined(MPICH_VERSION) && !defined(MPI_ABI_VERSION)
  return is_built_in(type);  // asking for the envelope of a large-count type is an error
#else
  return false;
#endif
}

std::int64_t size_of(MPI_Datatype type) {
  MPI_Count size = 0;
  pmpi.Type_size_x(type, &size);
  return size;
}

}  // namespace

TypeFacts facts_of(MPI_Datatype type) {
  std::unique_lock lock(mutex, std::defer_lock);
  if (concurrent_threads.load(std::memory_order_relaxed)) {
    lock.lock();
    const Freed* freed = freed_types->find(as_word(type));
    if (freed != nullptr && freed->when >= collector::this_thread->slot().open_call.start) {
      return {freed->size, false};
    }
  }
  return {size_of(type), is_predefined(type)};
}

void remember_before_free(MPI_Datatype type) {
  if (as_word(type) == 0 || type == pmpi.no_type) return;
  const std::int64_t size = size_of(type);
  const std::lock_guard lock(mutex);
  freed_types->add(as_word(type)) = {collector::now(), size};
}

}  // namespace tcmpi::mpi
