#include "bodies/operations.hpp"

namespace tcmpi::mpi {
namespace {

Outcome outcome_of(const Pending& pending, const MPI_Status* status) {
  if (status == nullptr) return Outcome::freed;
  int cancelled = 0;
  if (pending.cancel_requested) pmpi.Test_cancelled(status, &cancelled);
  return cancelled != 0 ? Outcome::cancelled : Outcome::done;
}

/// Puts what was really received in place of what was asked for.
void read_status(const Pending& pending, const MPI_Status& status, record::MpiPost& post) {
  // The two sides of a partitioned message must agree on its size, and its status may be empty.
  if (post.direction != Direction::receive || post.lane != 0) return;
#ifndef OPEN_MPI
  if (pending.activity == Activity::exchange) {
    post.bytes = record::unknown_bytes;
    return;
  }
#endif
  post.bytes = bytes_received(status);
  if (pending.activity == Activity::file_access) return;
  if (post.tag == record::any_tag) post.tag = status.MPI_TAG;
  if (pending.members) post.peer = pending.members->world_rank(status.MPI_SOURCE);
}

void record_one_end(Call& call, State& state, const Pending& pending, const MPI_Status* status) {
  if (pending.post.operation == 0) return;
  const Outcome outcome = outcome_of(pending, status);
  record::MpiPost post = pending.post;
  if (outcome == Outcome::done) read_status(pending, *status, post);
  if (!pending.unrecorded) {
    call.recorder().append(record::MpiCompletion{.operation = post.operation,
                                                 .call = call.id(),
                                                 .bytes = post.bytes,
                                                 .peer = post.peer,
                                                 .tag = post.tag,
                                                 .outcome = outcome});
  } else if (outcome != Outcome::cancelled) {
    count_skipped(call.recorder(), state, post);
  }
}

}  // namespace

void record_unusual_end(Call& call, State& state, const Pending& pending,
                        const MPI_Status* status) {
  record_one_end(call, state, pending, status);
  if (pending.attachment) record_one_end(call, state, pending.attachment->send, status);
}

}  // namespace tcmpi::mpi
