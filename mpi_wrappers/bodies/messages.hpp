// The posting of sends and receives.
#pragma once

#include "bodies/buffers.hpp"
#include "bodies/communicators.hpp"
#include "bodies/error_handlers.hpp"
#include "bodies/operations.hpp"

namespace tcmpi::mpi {

struct Envelope {
  const void* buffer;
  std::int64_t count;
  MPI_Datatype type;
  int peer;
  int tag;
  MPI_Comm comm;

  [[nodiscard]] std::int64_t bytes() const { return Amount{count, type}.bytes(); }
};

[[gnu::always_inline]] inline record::MpiPost describe(const Route& comm, Direction direction,
                                                       int peer, int tag, std::int64_t bytes) {
  return {.bytes = bytes,
          .communicator = comm.index,
          .peer = comm.world_rank(peer),
          .tag = tag == MPI_ANY_TAG ? record::any_tag : tag,
          .direction = direction};
}

/// Unless `request` is null or already finished, the message waits under it for its completion.
[[gnu::always_inline]] inline void post(Call& call, Direction direction, const Envelope& envelope,
                                        const MPI_Request* request) {
  if (envelope.peer == MPI_PROC_NULL) return;
  const StateAccess state;
  record::MpiPost row =
      describe(route(call, *state, envelope.comm), direction, envelope.peer, envelope.tag,
               state->type_sizes.bytes_of({envelope.count, envelope.type}));
  row.completed = direction == Direction::send && finished_at_once(request);
  record_post(call, *state, row);
  note_buffer(call, row, envelope.buffer);
  if (row.completed != 0) return;
  show_request(call, *request, row.operation);
  Pending& pending = state->requests.add(as_word(*request));
  row.store_fields(reinterpret_cast<std::byte*>(&pending.post));
  if (!call.recorded()) [[unlikely]]
    pending.unrecorded = true;
  if (envelope.peer == MPI_ANY_SOURCE)
    pending.members = communicator(call, *state, envelope.comm).members;
}

[[gnu::always_inline]] inline void send(Call& call, const Envelope& envelope,
                                        const MPI_Request* request) {
  post(call, Direction::send, envelope, request);
}

[[gnu::always_inline]] inline void post_receive(Call& call, const Envelope& envelope,
                                                MPI_Request request) {
  post(call, Direction::receive, envelope, &request);
}

void post_exchange(Call& call, const Envelope& out, const Envelope& in, MPI_Request request);
void prepare(Call& call, Direction direction, const Envelope& envelope, MPI_Request request);

/// `each` describes one partition. Each start of the request is one message with all of them.
void prepare_partitioned(Call& call, Direction direction, int partitions, Envelope each,
                         MPI_Request request);

[[gnu::always_inline]] inline void record_received(Call& call, const void* buffer, MPI_Comm comm,
                                                   const MPI_Status& status) {
  if (status.MPI_SOURCE == MPI_PROC_NULL) return;
  const StateAccess state;
  record::MpiPost row = describe(route(call, *state, comm), Direction::receive, status.MPI_SOURCE,
                                 status.MPI_TAG, bytes_received(status));
  row.completed = 1;
  record_post(call, *state, row);
  note_buffer(call, row, buffer);
}

template <class Run>
[[gnu::always_inline]] inline int receive(Call& call, Run run, const void* buffer, MPI_Comm comm,
                                          MPI_Status*& status) {
  StatusLoan loan(status);  // NOLINT(misc-const-correctness): MPI writes into it
  const int result = call.returned(run());
  if (consumed_message(call, result)) {
    collector::guarded(call.recorder(),
                       [&]() TCMPI_INLINE { record_received(call, buffer, comm, *status); });
  }
  return result;
}

template <class Run>
int exchange(Call& call, Run run, const Envelope& out, const void* in, MPI_Status*& status) {
  const int result = receive(call, run, in, out.comm, status);
  if (consumed_message(call, result)) {
    collector::guarded(call.recorder(), [&] { send(call, out, nullptr); });
  }
  return result;
}

void record_probed(Call& call, MPI_Comm comm, const MPI_Status& status, MPI_Message message);
Pending take_probed(MPI_Message message);
void record_probed_received(Call& call, Pending probed, const void* buffer,
                            const MPI_Request* request);

/// The message is matched here, so this is where it takes its place among the receives.
template <class Run>
int matched_probe(Call& call, Run run, MPI_Comm comm, const int* flag, const MPI_Message* message,
                  MPI_Status*& status) {
  StatusLoan loan(status);  // NOLINT(misc-const-correctness): MPI writes into it
  return call.then(run(), [&] {
    if (flag != nullptr && *flag == 0) return call.fold_as(Fold::empty_poll);
    record_probed(call, comm, *status, *message);
  });
}

template <class Run>
int matched_receive(Call& call, Run run, const void* buffer, const MPI_Message* message,
                    const MPI_Request* request) {
  Pending probed;
  if (message != nullptr) {
    collector::guarded(call.recorder(), [&] { probed = take_probed(*message); });
  }
  return call.then(run(),
                   [&] { record_probed_received(call, std::move(probed), buffer, request); });
}

}  // namespace tcmpi::mpi
