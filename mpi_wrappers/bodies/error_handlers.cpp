#include "bodies/error_handlers.hpp"

#include <array>
#include <utility>

namespace tcmpi::mpi {
namespace {

thread_local int last_handled_error = MPI_SUCCESS;

#ifndef OPEN_MPI
// A handler gets no context, so each of the program's needs a function of its own.
std::array<std::atomic<void*>, 16> handlers{};

template <std::size_t index>
void note_and_handle(void* object, int* error, Word third, Word fourth) {
  last_handled_error = *error;
  if (ThreadRecorder* recorder = collector::this_thread) Call::fail_outermost(*recorder);
  reinterpret_cast<void (*)(void*, int*, ...)>(handlers[index].load())(object, error, third,
                                                                       fourth);
}

template <std::size_t... indexes>
void* stand_in_for(void* handler, std::index_sequence<indexes...> /*all*/) {
  const std::array stand_ins{address_of(note_and_handle<indexes>)...};
  for (std::size_t index = 0; handler != nullptr && index < handlers.size(); ++index) {
    void* held = nullptr;
    if (handlers[index].compare_exchange_strong(held, handler) || held == handler) {
      return stand_ins[index];
    }
  }
  return handler;
}
#endif

}  // namespace

void* watched_handler(void* handler) noexcept {
#ifdef OPEN_MPI
  return handler;
#else
  return stand_in_for(handler, std::make_index_sequence<handlers.size()>());
#endif
}

int error_of(int result) { return result != MPI_SUCCESS ? result : last_handled_error; }

}  // namespace tcmpi::mpi
