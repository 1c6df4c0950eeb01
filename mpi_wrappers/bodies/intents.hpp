// What a call may come to wait for, shown to the parent before MPI is entered. The arguments are
// only copied, since they have not been checked yet.
#pragma once

#include <memory>
#include <span>

#include "bodies/library.hpp"
#include "entry/call.hpp"

namespace tcmpi::mpi {

using ring::IntentKind;

template <class Handle>
ring::HandleKey key_of(Handle handle) {
  return static_cast<ring::HandleKey>(as_word(handle));
}

/// One that finished as it was posted is as good as none.
[[gnu::always_inline]] inline ring::HandleKey key_to_await(MPI_Request request) {
  return key_of(finished_at_once(&request) ? pmpi.no_request : request);
}

[[gnu::always_inline]] inline void await_a_send(Call& call, MPI_Comm comm, int peer, int tag) {
  call.intend(IntentKind::send, as_word(comm), peer, tag);
}

[[gnu::always_inline]] inline void await_a_receive(Call& call, MPI_Comm comm, int peer, int tag) {
  call.intend(IntentKind::receive, as_word(comm), peer, tag);
}

[[gnu::always_inline]] inline void await_a_probe(Call& call, MPI_Comm comm, int peer, int tag) {
  call.intend(IntentKind::probe, as_word(comm), peer, tag);
}

[[gnu::always_inline]] inline void await_an_exchange(Call& call, MPI_Comm comm, int to, int out_tag,
                                                     int from, int in_tag) {
  call.intend(IntentKind::exchange, as_word(comm), to, out_tag);
  call.intend(IntentKind::receive, as_word(comm), from, in_tag, 1);
}

/// `group` is a communicator or a window.
template <class Group>
[[gnu::always_inline]] inline void await_a_collective(Call& call, Group group) {
  call.intend(IntentKind::collective, as_word(group), 0, 0);
}

[[gnu::always_inline]] inline void await_a_collective(Call& call, MPI_Comm comm, int root) {
  call.intend(IntentKind::rooted, as_word(comm), root, 0);
}

/// For a call that has a row in the table only for what it awaits.
template <class Run>
int only_time(Call& call, Run run) {
  return call.returned(run());
}

/// Lets the parent tell which operation a wait for `request` is for.
[[gnu::always_inline]] inline void show_request(Call& call, MPI_Request request,
                                                record::OperationId operation) {
  const ring::HandleKey key = key_of(request);
  call.recorder().whereabouts().requests[ring::Whereabouts::place_of(key)] =
      std::uint64_t{key} << 32 | static_cast<std::uint32_t>(operation);
}

void show_many_requests(Call& call, std::span<const MPI_Request> requests);

/// Its constants, and its level of threading.
void show_library(Call& call);

/// In the ring while there is room, and shown as freed once the last copy has gone. Only with
/// access to the state.
std::shared_ptr<ring::CommunicatorSlot> show_communicator(Call& call, Word handle,
                                                          const record::CommunicatorState& state);

}  // namespace tcmpi::mpi
