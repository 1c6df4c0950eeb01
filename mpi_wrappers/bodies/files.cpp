#include "bodies/files.hpp"

#include "bodies/collectives.hpp"
#include "bodies/operations.hpp"

namespace tcmpi::mpi {
namespace {

/// What is to wait for its completion. Its `operation` is 0 in a pause.
Pending record_access(Call& call, State& state, Access access, MPI_File file, std::int64_t bytes,
                      bool completed) {
  Pending pending;
  if (!call.recorded()) return pending;
  pending.activity = Activity::file_access;
  pending.post = {.operation = ++state.last_operation,
                  .bytes = bytes,
                  .peer = no_rank,
                  .direction = access == Access::read ? Direction::receive : Direction::send};
  const File* known = state.files.find(as_word(file));
  call.recorder().append(record::MpiFileAccess{.operation = pending.post.operation,
                                               .call = call.id(),
                                               .bytes = bytes,
                                               .file = known != nullptr ? known->name : 0,
                                               .access = access,
                                               .completed = completed});
  return pending;
}

}  // namespace

void open_file(Call& call, MPI_Comm comm, const char* name, MPI_File made) {
  collective_without_data(call, comm, nullptr);
  if (!call.recorded() && call.recorder().gate().closed_for_good()) return;
  const StringId stored = call.recorder().intern(name);
  const StateAccess state;
  state->files.add(as_word(made)).name = stored;
  record_access(call, *state, Access::open, made, 0, true);
}

void access_file(Call& call, Access access, MPI_File file, Amount amount,
                 const MPI_Request* request) {
  const StateAccess state;
  const bool completed = finished_at_once(request);
  Pending pending = record_access(call, *state, access, file, amount.bytes(), completed);
  if (!completed) state->requests.add(as_word(*request)) = std::move(pending);
}

void record_read(Call& call, MPI_File file, const MPI_Status& status) {
  record_access(call, *StateAccess(), Access::read, file, bytes_received(status), true);
}

void begin_split_access(Call& call, Access access, MPI_File file, Amount amount) {
  const StateAccess state;
  Pending pending = record_access(call, *state, access, file, amount.bytes(), false);
  File* known = state->files.find(as_word(file));
  (known != nullptr ? *known : state->files.add(as_word(file))).split_access = std::move(pending);
}

void record_split_end(Call& call, MPI_File file, const MPI_Status& status) {
  const StateAccess state;
  File* known = state->files.find(as_word(file));
  if (known != nullptr) record_end(call, *state, std::exchange(known->split_access, {}), &status);
}

}  // namespace tcmpi::mpi
