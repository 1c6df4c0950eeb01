// The two ends of an operation: its posting and its completion.
#pragma once

#include "bodies/pauses.hpp"
#include "bodies/state.hpp"
#include "entry/call.hpp"

namespace tcmpi::mpi {

using record::Direction;
using record::Outcome;

/// Gives a send or a receive its place in the order of posting.
[[gnu::always_inline]] inline void record_post(Call& call, State& state, record::MpiPost& post) {
  const bool recorded = call.recorded();
  if (recorded && state.behind) [[unlikely]]
    catch_up(call.recorder(), state);
  post.operation = ++state.last_operation;
  post.call = call.id();
  if (recorded) [[likely]] {
    call.recorder().append(post);
  } else if (post.completed != 0) {
    count_skipped(call.recorder(), state, record::MpiPost(post));
  } else {
    state.behind = true;
  }
}

/// For one that outlives the call.
[[gnu::always_inline]] inline void record_post(Call& call, State& state, Pending& pending) {
  record_post(call, state, pending.post);
  pending.unrecorded = !call.recorded();
}

void record_unusual_end(Call& call, State& state, const Pending& pending, const MPI_Status* status);

/// `status` is null for a request that was freed before its end. One that has a row gets its
/// completion even in a pause, since only that says what became of it.
[[gnu::always_inline]] inline void record_end(Call& call, State& state, const Pending& pending,
                                              const MPI_Status* status) {
  const record::MpiPost& post = pending.post;
  if (post.operation == 0) return;
  if (pending.activity != Activity::message || pending.cancel_requested || pending.unrecorded ||
      post.lane != 0 || status == nullptr) [[unlikely]] {
    return record_unusual_end(call, state, pending, status);
  }
  const bool receives = post.direction == Direction::receive;
  call.recorder().append(record::MpiCompletion{
      .operation = post.operation,
      .call = call.id(),
      .bytes = receives ? bytes_received(*status) : post.bytes,
      .peer = pending.members ? pending.members->world_rank(status->MPI_SOURCE) : post.peer,
      .tag = post.tag == record::any_tag ? status->MPI_TAG : post.tag});
}

}  // namespace tcmpi::mpi
