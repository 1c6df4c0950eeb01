// Windows, and what is put into them or got from them.
#pragma once

#include "bodies/state.hpp"
#include "entry/call.hpp"

namespace tcmpi::mpi {

void create_window(Call& call, MPI_Comm parent, MPI_Win made);
void fence(Call& call, MPI_Win window);

void put(Call& call, const void* buffer, Amount out, int target, MPI_Win window);
void get(Call& call, const void* buffer, Amount in, int target, MPI_Win window);
void fetch_and_change(Call& call, Buffers buffers, Amount out, Amount in, MPI_Op op, int target,
                      MPI_Win window);
void compare_and_swap(Call& call, Buffers buffers, MPI_Datatype type, int target, MPI_Win window);

/// Empty for a window that is not known.
Communicator remember_window(Word handle);
void forget_window(Call& call, Word handle, Communicator& remembered);

template <class Run>
int free_window(Call& call, Run run, const MPI_Win* window) {
  // Another thread may have the handle by the time that the call returns.
  const Word handle = window != nullptr ? as_word(*window) : 0;
  call.intend(ring::IntentKind::collective, handle, 0, 0);
  Communicator remembered;
  collector::guarded(call.recorder(), [&] { remembered = remember_window(handle); });
  return call.then(run(), [&] { forget_window(call, handle, remembered); });
}

}  // namespace tcmpi::mpi
