// MPICH 4.3 returns success from a call whose error it has given to the program's handler. The
// arguments are then not fit to be read, so tcmpi stands between MPI and the handler to learn of
// it.
#pragma once

#include "bodies/library.hpp"
#include "entry/call.hpp"

namespace tcmpi::mpi {

/// A function that notes the error and goes on to `handler`; that itself where none is needed.
void* watched_handler(void* handler) noexcept;

/// For a call that has failed: `result`, or the error that a handler has had in its place.
int error_of(int result);

/// Whether a receive that returned `result` has used up a message.
inline bool consumed_message(const Call& call, int result) {
  return !call.has_failed() || class_of_error(error_of(result)) == MPI_ERR_TRUNCATE;
}

template <class Run, class Handler>
int create_error_handler(Call& call, Run run, Handler*& handler) {
  handler = reinterpret_cast<Handler*>(watched_handler(address_of(handler)));
  return call.returned(run());
}

}  // namespace tcmpi::mpi
