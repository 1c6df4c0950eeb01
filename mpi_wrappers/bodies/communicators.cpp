#include "bodies/communicators.hpp"

#include "base/hash.hpp"
#include "bodies/collectives.hpp"
#include "bodies/groups.hpp"

namespace tcmpi::mpi {
namespace {

constexpr std::uint64_t world_id = 1;

Communicator& add(Call& call, State& state, MPI_Comm comm, std::shared_ptr<const Members> members,
                  std::uint64_t id) {
  state.last_route = {};
  return state.communicators.add(as_word(comm)) = introduce(
             call, state, std::move(members), id, as_word(comm), record::GroupKind::communicator);
}

void add_child(Call& call, MPI_Comm parent, MPI_Comm made, bool same_members) {
  const StateAccess state;
  Communicator& origin = communicator(call, *state, parent);
  std::shared_ptr<const Members> members;
  if (made != pmpi.no_communicator) {
    members = same_members ? origin.members : members_of_communicator(*state, made);
  }
  const std::uint64_t id = id_of_next_child(origin, members.get());
  if (members) add(call, *state, made, std::move(members), id);
}

}  // namespace

Communicator introduce(Call& call, State& state, std::shared_ptr<const Members> members,
                       std::uint64_t id, Word handle, record::GroupKind kind) {
  const std::uint32_t index = ++state.communicator_count;
  if (call.recorded() || !call.recorder().gate().closed_for_good()) {
    call.recorder().append(
        record::MpiCommunicator{.id = id,
                                .call = call.id(),
                                .index = index,
                                .size = members->size,
                                .remote_size = members->inter ? members->peer_count : 0,
                                .position = members->position,
                                .leader = members->leader,
                                .foreign = members->foreign});
  }
  auto shown = show_communicator(call, handle,
                                 {.id = id,
                                  .index = index,
                                  .size = members->size,
                                  .remote_size = members->inter ? members->peer_count : 0,
                                  .position = members->position,
                                  .leader = members->leader,
                                  .kind = kind});
  return {.members = std::move(members), .id = id, .index = index, .shown = std::move(shown)};
}

std::uint64_t id_of_next_child(Communicator& parent, const Members* members) {
  const std::uint64_t lineage = hash_step(parent.id, parent.derivations++);
  if (parent.id == unidentified || members == nullptr) return unidentified;
  return hash_step(lineage, members->hash) | 1;
}

Communicator& adopt_unseen(Call& call, State& state, MPI_Comm comm) {
  auto members = members_of_communicator(state, comm);
  std::uint64_t id = comm == pmpi.self ? hash_step(members->hash, 0) | 1 : unidentified;
  if (comm == pmpi.world) {
    id = world_id;
    state.own_rank = members->position;
  }
  return add(call, state, comm, std::move(members), id);
}

void find_route(Call& call, State& state, MPI_Comm comm) {
  const Communicator& known = communicator(call, state, comm);
  const Members& members = *known.members;
  state.last_route = {as_word(comm), members.peers.empty() ? nullptr : members.peers.data(),
                      static_cast<unsigned>(members.peer_count), known.index};
}

void duplicate(Call& call, MPI_Comm parent, MPI_Comm made, const MPI_Request* request) {
  collective_without_data(call, parent, request);
  add_child(call, parent, made, true);
}

void derive(Call& call, MPI_Comm parent, MPI_Comm made) {
  collective_without_data(call, parent, nullptr);
  add_child(call, parent, made, false);
}

void assemble(Call& call, std::uint64_t tag, MPI_Comm made) {
  if (made == pmpi.no_communicator) return;
  const StateAccess state;
  auto members = members_of_communicator(*state, made);
  const std::uint64_t kin = hash_step(members->hash, tag);
  const std::uint64_t id = hash_step(kin, ++state->assemblies_by_members[kin]) | 1;
  add(call, *state, made, std::move(members), id);
}

}  // namespace tcmpi::mpi
