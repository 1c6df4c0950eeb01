// Gives each communicator an id that all its members arrive at without exchanging a message.
#pragma once

#include "call.hpp"
#include "state.hpp"

namespace tcmpi::mpi {

Communicator& adopt_unseen(Call& call, State& state, MPI_Comm comm);

/// Valid until the next communicator is added or removed.
inline Communicator& communicator(Call& call, State& state, MPI_Comm comm) {
  Communicator* known = state.communicators.find(comm);
  return known != nullptr ? *known : adopt_unseen(call, state, comm);
}

void add_world(Call& call);

void duplicate(Call& call, MPI_Comm parent, MPI_Comm made, const MPI_Request* request);

/// `made` comes from a call that is collective over `parent`, and may be null here.
void derive(Call& call, MPI_Comm parent, MPI_Comm made);

/// `made` comes from a call in which only its own members take part.
void assemble(Call& call, int tag, MPI_Comm made);

template <class Run>
int free_communicator(Call& call, Run run, const MPI_Comm* comm) {
  MPI_Comm handle = comm != nullptr ? *comm : nullptr;
  std::uint32_t index = 0;
  collector::guarded(call.recorder(), [&] {
    if (const Communicator* known = StateAccess()->communicators.find(handle)) index = known->index;
  });
  // Attribute callbacks still use it during the call, and another thread may have the handle after.
  return call.then(run(), [&] {
    const StateAccess state;
    const Communicator* known = state->communicators.find(handle);
    if (known != nullptr && known->index == index) state->communicators.erase(handle);
  });
}

}  // namespace tcmpi::mpi
