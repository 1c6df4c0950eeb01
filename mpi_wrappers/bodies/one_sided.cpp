#include "bodies/one_sided.hpp"

#include "bodies/collectives.hpp"
#include "bodies/communicators.hpp"
#include "bodies/groups.hpp"

namespace tcmpi::mpi {
namespace {

using record::Flow;

Communicator& ranks_of(Call& call, State& state, MPI_Win window) {
  if (Communicator* known = state.windows.find(as_word(window))) return *known;
  return state.windows.add(as_word(window)) =
             introduce(call, state, members_of_window(state, window), unidentified, as_word(window),
                       record::GroupKind::window);
}

void record_access(Call& call, Flow flow, Buffers buffers, Amount out, Amount in, int target,
                   MPI_Win window) {
  if (target == MPI_PROC_NULL || !call.recorded()) return;
  const StateAccess state;
  const Communicator& ranks = ranks_of(call, *state, window);
  call.recorder().append(record::MpiOneSided{.call = call.id(),
                                             .bytes_sent = out.bytes(),
                                             .bytes_received = in.bytes(),
                                             .communicator = ranks.index,
                                             .target = ranks.members->world_rank(target),
                                             .flow = flow});
  if (locates_buffers())
    record_buffers(call.recorder(), call.id(), 0, buffers, out.bytes(), in.bytes());
}

}  // namespace

void create_window(Call& call, MPI_Comm parent, MPI_Win made) {
  collective_without_data(call, parent, nullptr);
  const StateAccess state;
  Communicator& origin = communicator(call, *state, parent);
  const std::uint64_t id = id_of_next_child(origin, origin.members.get());
  state->windows.add(as_word(made)) =
      introduce(call, *state, origin.members, id, as_word(made), record::GroupKind::window);
}

void fence(Call& call, MPI_Win window) {
  const StateAccess state;
  collective_on(call, *state, ranks_of(call, *state, window));
}

void put(Call& call, const void* buffer, Amount out, int target, MPI_Win window) {
  record_access(call, Flow::to_target, {.out = buffer}, out, {}, target, window);
}

void get(Call& call, const void* buffer, Amount in, int target, MPI_Win window) {
  record_access(call, Flow::from_target, {.in = buffer}, {}, in, target, window);
}

void fetch_and_change(Call& call, Buffers buffers, Amount out, Amount in, MPI_Op op, int target,
                      MPI_Win window) {
  if (op == pmpi.no_op) return get(call, buffers.in, in, target, window);  // `out` may be garbage
  record_access(call, Flow::both, buffers, out, in, target, window);
}

void compare_and_swap(Call& call, Buffers buffers, MPI_Datatype type, int target, MPI_Win window) {
  record_access(call, Flow::both, buffers, {2, type}, {1, type}, target, window);
}

Communicator remember_window(Word handle) {
  const StateAccess state;
  const Communicator* known = state->windows.find(handle);
  return known != nullptr ? *known : Communicator{};
}

void forget_window(Call& call, Word handle, Communicator& remembered) {
  if (!remembered.members) return;
  const StateAccess state;
  collective_on(call, *state, remembered);
  const Communicator* known = state->windows.find(handle);
  if (known != nullptr && known->index == remembered.index) state->windows.erase(handle);
}

}  // namespace tcmpi::mpi
