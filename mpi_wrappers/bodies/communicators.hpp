// Gives each communicator an id that all its members arrive at without exchanging a message.
#pragma once

#include "bodies/intents.hpp"
#include "bodies/state.hpp"
#include "entry/call.hpp"

namespace tcmpi::mpi {

/// The id of one whose creation was not seen.
constexpr std::uint64_t unidentified = 0;

/// Records a new communicator, or a window's own copy of one.
Communicator introduce(Call& call, State& state, std::shared_ptr<const Members> members,
                       std::uint64_t id, Word handle, record::GroupKind kind);

/// The id of the next thing with these members that `parent`'s ranks make together. Counting per
/// parent keeps the ids equal where threads create communicators side by side.
std::uint64_t id_of_next_child(Communicator& parent, const Members* members);

Communicator& adopt_unseen(Call& call, State& state, MPI_Comm comm);

/// Valid until the next communicator is added or removed.
[[gnu::always_inline]] inline Communicator& communicator(Call& call, State& state, MPI_Comm comm) {
  Communicator* known = state.communicators.find(as_word(comm));
  return known != nullptr ? *known : adopt_unseen(call, state, comm);
}

void find_route(Call& call, State& state, MPI_Comm comm);

[[gnu::always_inline]] inline const Route& route(Call& call, State& state, MPI_Comm comm) {
  if (state.last_route.handle != as_word(comm)) [[unlikely]]
    find_route(call, state, comm);
  return state.last_route;
}

void duplicate(Call& call, MPI_Comm parent, MPI_Comm made, const MPI_Request* request);

/// `made` comes from a call that is collective over `parent`, and may be null here.
void derive(Call& call, MPI_Comm parent, MPI_Comm made);

/// `made` comes from a call in which only its own members take part.
void assemble(Call& call, std::uint64_t tag, MPI_Comm made);

template <class Run>
int free_communicator(Call& call, Run run, const MPI_Comm* comm) {
  const Word handle = comm != nullptr ? as_word(*comm) : 0;
  std::uint32_t index = 0;
  collector::guarded(call.recorder(), [&] {
    if (const Communicator* known = StateAccess()->communicators.find(handle)) index = known->index;
  });
  // Attribute callbacks still use it during the call, and another thread may have the handle after.
  return call.then(run(), [&] {
    const StateAccess state;
    const Communicator* known = state->communicators.find(handle);
    if (known != nullptr && known->index == index) state->communicators.erase(handle);
    state->last_route = {};
  });
}

}  // namespace tcmpi::mpi
