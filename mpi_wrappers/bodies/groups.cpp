#include "bodies/groups.hpp"

#include <algorithm>
#include <numeric>

#include "base/hash.hpp"

namespace tcmpi::mpi {
namespace {

class Group {
 public:
  template <class Query, class... Arguments>
  explicit Group(Query query, Arguments... arguments) {
    query(arguments..., &handle_);
  }
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group() { pmpi.Group_free(&handle_); }

  [[nodiscard]] int size() const {
    int size = 0;
    pmpi.Group_size(handle_, &size);
    return size;
  }

  [[nodiscard]] int position() const {
    int position = 0;
    pmpi.Group_rank(handle_, &position);
    return position;
  }

  [[nodiscard]] std::vector<Rank> ranks_in(const Group& world) const {
    std::vector<int> positions(size());
    std::iota(positions.begin(), positions.end(), 0);
    std::vector<Rank> ranks(positions.size());
    pmpi.Group_translate_ranks(handle_, size(), positions.data(), world.handle_, ranks.data());
    std::replace(ranks.begin(), ranks.end(), MPI_UNDEFINED, foreign_rank);
    return ranks;
  }

 private:
  MPI_Group handle_{};
};

Group world_group(const State& state) {
  if (state.sessions.empty() || world_is_up()) return Group(pmpi.Comm_group, pmpi.world);
  // The header that this is built with may be older than sessions.
  static const auto from_set = reinterpret_cast<int (*)(Word, const char*, MPI_Group*)>(
      find_symbol("PMPI_Group_from_session_pset"));
  return Group(from_set, state.sessions.front(), "mpi://WORLD");
}

std::uint64_t hash_of(const std::vector<Rank>& ranks) {
  return std::accumulate(ranks.begin(), ranks.end(), std::uint64_t{0}, hash_step);
}

/// `remote` is the other group of an inter-communicator, or null.
std::shared_ptr<const Members> members_of(const State& state, const Group& own,
                                          const Group* remote) {
  const Group world = world_group(state);
  auto members = std::make_shared<Members>();
  members->size = own.size();
  members->position = own.position();
  members->peers = own.ranks_in(world);
  members->hash = hash_of(members->peers);
  members->leader = members->peers.front();
  std::vector<Rank> all = members->peers;
  if (remote != nullptr) {
    members->inter = true;
    members->peers = remote->ranks_in(world);
    members->hash += hash_of(members->peers);  // a sum, so that both sides agree
    all.insert(all.end(), members->peers.begin(), members->peers.end());
  }
  members->peer_count = static_cast<int>(members->peers.size());
  members->foreign = static_cast<int>(std::erase(all, foreign_rank));
  members->leads = *std::min_element(all.begin(), all.end()) == world.position();
  return members;
}

}  // namespace

bool world_is_up() {
  int started = 0;
  int finished = 0;
  pmpi.Initialized(&started);
  pmpi.Finalized(&finished);
  return started != 0 && finished == 0;
}

std::shared_ptr<const Members> members_of_communicator(const State& state, MPI_Comm comm) {
  if (comm == pmpi.world) {
    auto members = std::make_shared<Members>();
    pmpi.Comm_size(comm, &members->size);
    pmpi.Comm_rank(comm, &members->position);
    members->peer_count = members->size;
    members->leads = members->position == 0;
    return members;
  }
  const Group own(pmpi.Comm_group, comm);
  int inter = 0;
  pmpi.Comm_test_inter(comm, &inter);
  if (inter == 0) return members_of(state, own, nullptr);
  const Group remote(pmpi.Comm_remote_group, comm);
  return members_of(state, own, &remote);
}

std::shared_ptr<const Members> members_of_window(const State& state, MPI_Win window) {
  return members_of(state, Group(pmpi.Win_get_group, window), nullptr);
}

WorldPlace place_in_world(const State& state) {
  const Group world = world_group(state);
  return {world.position(), world.size()};
}

}  // namespace tcmpi::mpi
