// The posting of sends and receives.
#pragma once

#include "call.hpp"
#include "state.hpp"

namespace tcmpi::mpi {

using record::Direction;

struct Envelope {
  int count;
  MPI_Datatype type;
  int peer;
  int tag;
  MPI_Comm comm;
};

void send(Call& call, const Envelope& envelope, const MPI_Request* request);
void post_receive(Call& call, const Envelope& envelope, MPI_Request request);
void prepare(Call& call, Direction direction, const Envelope& envelope, MPI_Request request);

/// Records `pending` as posted by `call`. Unless `request` is null or already finished, it then
/// waits under that handle for its completion.
void post(Call& call, State& state, Pending pending, const MPI_Request* request);

void record_received(Call& call, MPI_Comm comm, const MPI_Status& status);
void record_probed(Call& call, MPI_Comm comm, const MPI_Status& status, MPI_Message message);
Pending take_probed(MPI_Message message);
void record_probed_received(Call& call, Pending probed, const MPI_Request* request);

/// Lends a status to a call whose caller wants none: the true source, tag and size are in it.
class StatusLoan {
 public:
  explicit StatusLoan(MPI_Status*& argument) {
    if (argument == MPI_STATUS_IGNORE) argument = &own_;
  }

 private:
  MPI_Status own_{};
};

template <class Run>
int receive(Call& call, Run run, MPI_Comm comm, MPI_Status*& status) {
  StatusLoan loan(status);  // NOLINT(misc-const-correctness): MPI writes into it
  const int result = call.returned(run());
  if (consumed_message(result)) {
    collector::guarded(call.recorder(), [&] { record_received(call, comm, *status); });
  }
  return result;
}

template <class Run>
int exchange(Call& call, Run run, const Envelope& out, MPI_Status*& status) {
  const int result = receive(call, run, out.comm, status);
  if (consumed_message(result)) {
    collector::guarded(call.recorder(), [&] { send(call, out, nullptr); });
  }
  return result;
}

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
int matched_receive(Call& call, Run run, const MPI_Message* message, const MPI_Request* request) {
  Pending probed;
  if (message != nullptr) {
    collector::guarded(call.recorder(), [&] { probed = take_probed(*message); });
  }
  return call.then(run(), [&] { record_probed_received(call, std::move(probed), request); });
}

}  // namespace tcmpi::mpi
