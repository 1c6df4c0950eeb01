#include "communicators.hpp"

#include <algorithm>
#include <numeric>

#include "base/hash.hpp"
#include "collectives.hpp"

namespace tcmpi::mpi {
namespace {

constexpr std::uint64_t unidentified = 0;

class Group {
 public:
  Group(decltype(pmpi.Comm_group) query, MPI_Comm comm) { query(comm, &handle_); }
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group() { pmpi.Group_free(&handle_); }

  [[nodiscard]] std::vector<Rank> world_ranks() const {
    int size = 0;
    pmpi.Group_size(handle_, &size);
    std::vector<int> positions(size);
    std::iota(positions.begin(), positions.end(), 0);
    std::vector<Rank> ranks(size);
    const Group world(pmpi.Comm_group, pmpi.world);
    pmpi.Group_translate_ranks(handle_, size, positions.data(), world.handle_, ranks.data());
    std::replace(ranks.begin(), ranks.end(), MPI_UNDEFINED, foreign_rank);
    return ranks;
  }

 private:
  MPI_Group handle_{};
};

std::uint64_t hash_of(const std::vector<Rank>& ranks) {
  return std::accumulate(ranks.begin(), ranks.end(), std::uint64_t{0}, hash_step);
}

std::shared_ptr<const Members> members_of(MPI_Comm comm) {
  auto members = std::make_shared<Members>();
  pmpi.Comm_size(comm, &members->size);
  pmpi.Comm_rank(comm, &members->position);
  members->peer_count = members->size;
  if (comm == pmpi.world) return members;

  members->peers = Group(pmpi.Comm_group, comm).world_ranks();
  members->hash = hash_of(members->peers);
  members->leader = members->peers.front();
  int inter = 0;
  pmpi.Comm_test_inter(comm, &inter);
  if (inter != 0) {
    members->inter = true;
    members->peers = Group(pmpi.Comm_remote_group, comm).world_ranks();
    members->peer_count = static_cast<int>(members->peers.size());
    members->hash += hash_of(members->peers);  // a sum, so that both sides agree
  }
  return members;
}

Communicator& add(Call& call, State& state, MPI_Comm comm, std::shared_ptr<const Members> members,
                  std::uint64_t id) {
  const std::uint32_t index = ++state.communicator_count;
  call.recorder().append(
      record::MpiCommunicator{.id = id,
                              .call = call.id(),
                              .index = index,
                              .size = members->size,
                              .remote_size = members->inter ? members->peer_count : 0,
                              .position = members->position,
                              .leader = members->leader});
  state.communicators.set(comm, {.members = std::move(members), .id = id, .index = index});
  return *state.communicators.find(comm);
}

/// Counting per parent keeps the ids equal where threads create communicators side by side.
void add_child(Call& call, MPI_Comm parent, MPI_Comm made, bool same_members) {
  const StateAccess state;
  Communicator& origin = communicator(call, *state, parent);
  const std::uint64_t lineage = hash_step(origin.id, origin.derivations++);
  if (made == pmpi.no_communicator) return;
  auto members = same_members ? origin.members : members_of(made);
  const std::uint64_t id =
      origin.id == unidentified ? unidentified : hash_step(lineage, members->hash) | 1;
  add(call, *state, made, std::move(members), id);
}

}  // namespace

Communicator& adopt_unseen(Call& call, State& state, MPI_Comm comm) {
  if (comm == pmpi.world) {
    auto members = members_of(comm);
    state.own_rank = members->position;
    return add(call, state, comm, std::move(members), 1);
  }
  auto members = members_of(comm);
  const std::uint64_t id = comm == pmpi.self ? hash_step(members->hash, 0) | 1 : unidentified;
  return add(call, state, comm, std::move(members), id);
}

void add_world(Call& call) { communicator(call, *StateAccess(), pmpi.world); }

void duplicate(Call& call, MPI_Comm parent, MPI_Comm made, const MPI_Request* request) {
  collective_without_data(call, parent, request);
  add_child(call, parent, made, true);
}

void derive(Call& call, MPI_Comm parent, MPI_Comm made) {
  collective_without_data(call, parent, nullptr);
  add_child(call, parent, made, false);
}

void assemble(Call& call, int tag, MPI_Comm made) {
  if (made == pmpi.no_communicator) return;
  const StateAccess state;
  auto members = members_of(made);
  const std::uint64_t kin = hash_step(members->hash, tag);
  const std::uint64_t id = hash_step(kin, ++state->assemblies_by_members[kin]) | 1;
  add(call, *state, made, std::move(members), id);
}

}  // namespace tcmpi::mpi
