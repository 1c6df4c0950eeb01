#include "messages.hpp"

#include "communicators.hpp"
#include "requests.hpp"

namespace tcmpi::mpi {
namespace {

Pending describe(Call& call, State& state, Direction direction, MPI_Comm comm, int peer, int tag,
                 std::int64_t bytes) {
  const Communicator& known = communicator(call, state, comm);
  Pending pending;
  pending.post = {.bytes = bytes,
                  .communicator = known.index,
                  .peer = known.members->world_rank(peer),
                  .tag = tag == MPI_ANY_TAG ? record::any_tag : tag,
                  .direction = direction};
  if (peer == MPI_ANY_SOURCE) pending.members = known.members;
  return pending;
}

Pending describe(Call& call, State& state, Direction direction, const Envelope& envelope) {
  return describe(call, state, direction, envelope.comm, envelope.peer, envelope.tag,
                  bytes_of(envelope.count, envelope.type));
}

Pending describe(Call& call, State& state, MPI_Comm comm, const MPI_Status& status) {
  return describe(call, state, Direction::receive, comm, status.MPI_SOURCE, status.MPI_TAG,
                  bytes_received(status));
}

void record_post(Call& call, State& state, record::MpiPost& row, bool completed) {
  row.operation = ++state.last_operation;
  row.call = call.id();
  row.completed = completed ? 1 : 0;
  call.recorder().append(row);
}

}  // namespace

void post(Call& call, State& state, Pending pending, const MPI_Request* request) {
  const bool completed = finished_at_once(request);
  record_post(call, state, pending.post, completed);
  if (!completed) state.requests.set(*request, std::move(pending));
}

void send(Call& call, const Envelope& envelope, const MPI_Request* request) {
  if (envelope.peer == MPI_PROC_NULL) return;
  const StateAccess state;
  post(call, *state, describe(call, *state, Direction::send, envelope), request);
}

void post_receive(Call& call, const Envelope& envelope, MPI_Request request) {
  if (envelope.peer == MPI_PROC_NULL) return;
  const StateAccess state;
  post(call, *state, describe(call, *state, Direction::receive, envelope), &request);
}

void prepare(Call& call, Direction direction, const Envelope& envelope, MPI_Request request) {
  if (envelope.peer == MPI_PROC_NULL) return;
  const StateAccess state;
  Pending pending = describe(call, *state, direction, envelope);
  pending.persistent = true;
  state->requests.set(request, std::move(pending));
}

void record_received(Call& call, MPI_Comm comm, const MPI_Status& status) {
  if (status.MPI_SOURCE == MPI_PROC_NULL) return;
  const StateAccess state;
  post(call, *state, describe(call, *state, comm, status), nullptr);
}

void record_probed(Call& call, MPI_Comm comm, const MPI_Status& status, MPI_Message message) {
  if (status.MPI_SOURCE == MPI_PROC_NULL) return;
  const StateAccess state;
  Pending pending = describe(call, *state, comm, status);
  record_post(call, *state, pending.post, false);
  state->probed_messages.set(message, std::move(pending));
}

Pending take_probed(MPI_Message message) {
  const StateAccess state;
  Pending probed;
  if (Pending* known = state->probed_messages.find(message)) probed = std::move(*known);
  state->probed_messages.erase(message);
  return probed;
}

void record_probed_received(Call& call, Pending probed, const MPI_Request* request) {
  if (probed.post.operation == 0) return;
  if (finished_at_once(request)) {
    call.recorder().append(completion_as_posted(call, probed, record::Outcome::done));
  } else {
    StateAccess()->requests.set(*request, std::move(probed));
  }
}

}  // namespace tcmpi::mpi
