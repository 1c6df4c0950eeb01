#include "bodies/collectives.hpp"

#include <algorithm>

#include "bodies/communicators.hpp"
#include "bodies/neighbours.hpp"

namespace tcmpi::mpi {
namespace {

using record::Pattern;

bool in_place(const void* buffer) { return buffer == MPI_IN_PLACE; }  // NOLINT(*-int-to-ptr)

// Ranks may start persistent collectives in different orders, so each counts its own rounds.
constexpr std::uint64_t persistent_sequence = 1ULL << 63;
constexpr int bits_for_rounds = 32;

[[gnu::always_inline]] inline record::MpiCollective describe(Call& call, Communicator& comm,
                                                             Pattern pattern) {
  const Members& members = *comm.members;
  return {.sequence = comm.collectives++,
          .communicator = comm.index,
          .root = no_rank,
          .pattern = members.inter ? Pattern::unordered : pattern,
          .leads = members.leads,
          .function = call.function(),
          .size = members.size + (members.inter ? members.peer_count : 0)};
}

/// Its operation, or 0 in a pause.
[[gnu::always_inline]] inline record::OperationId record_part(Call& call, State& state,
                                                              record::MpiCollective row) {
  if (!call.recorded()) return 0;
  row.operation = ++state.last_operation;
  row.call = call.id();
  call.recorder().append(row);
  return row.operation;
}

/// This rank's part in one collective.
class Collective {
 public:
  Collective(Call& call, MPI_Comm comm, Request request)
      : call_(call), comm_(communicator(call, *state_, comm)), request_(request) {}

  [[nodiscard]] const Members& members() const { return *comm_.members; }

  const Neighbours& neighbours(MPI_Comm comm) {
    if (!comm_.neighbours) comm_.neighbours = std::make_shared<Neighbours>(neighbours_in(comm));
    return *comm_.neighbours;
  }

  [[nodiscard]] bool is_root(int root) const {
    return members().inter ? root == MPI_ROOT : root == members().position;
  }

  /// Whether this rank has a part that goes to or comes from the root.
  [[nodiscard]] bool is_leaf(int root) const { return !members().inter || root >= 0; }

  void record_rooted(Pattern pattern, int root, std::int64_t sent, std::int64_t received) {
    record(pattern, sent, received, is_root(root) ? state_->own_rank : members().world_rank(root));
  }

  /// `all_to_all` says that each rank needs something from each other one.
  void record_rootless(bool all_to_all, std::int64_t sent, std::int64_t received) {
    record(all_to_all ? Pattern::barrier : Pattern::unordered, sent, received, no_rank);
  }

 private:
  [[gnu::always_inline]] void record(Pattern pattern, std::int64_t sent, std::int64_t received,
                                     Rank root) {
    record::MpiCollective row = describe(call_, comm_, pattern);
    row.bytes_sent = sent;
    row.bytes_received = received;
    row.root = root;
    if (request_.is_persistent) [[unlikely]]
      return prepare(row);
    row.completed = finished_at_once(request_.handle);
    const record::OperationId operation = record_part(call_, *state_, row);
    if (row.completed == 0) await().post.operation = operation;
  }

  Pending& await() {
    Pending& pending = state_->requests.add(as_word(*request_.handle));
    pending.activity = Activity::collective;
    pending.post.peer = no_rank;
    return pending;
  }

  void prepare(record::MpiCollective row) {
    row.sequence = persistent_sequence | row.sequence << bits_for_rounds;
    Pending& pending = await();
    pending.persistent = true;
    pending.attachment = std::make_shared<Attachment>();
    pending.attachment->next_round = row;
  }

  StateAccess state_;
  Call& call_;
  Communicator& comm_;
  Request request_;
};

}  // namespace

std::int64_t Parts::bytes(int part) const {
  std::int64_t count = count_;
  if (!all_alike()) count = counts_ != nullptr ? counts_[part] : large_counts_[part];
  return Amount{count, types_ != nullptr ? types_[part] : type_}.bytes();
}

std::int64_t Parts::total_bytes(int parts) const {
  if (all_alike()) return bytes() * parts;
  std::int64_t total = 0;
  for (int part = 0; part < parts; ++part) total += bytes(part);
  return total;
}

std::int64_t Parts::total_bytes(const std::vector<bool>& used) const {
  std::int64_t total = 0;
  for (int part = 0; part < std::ssize(used); ++part) total += used[part] ? bytes(part) : 0;
  return total;
}

bool Parts::none_empty(int parts) const {
  for (int part = 0; part < (all_alike() ? 1 : parts); ++part) {
    if (bytes(part) == 0) return false;
  }
  return true;
}

void start_round(Call& call, State& state, Pending& pending) {
  record::MpiCollective& round = pending.attachment->next_round;
  pending.post.operation = record_part(call, state, round);
  ++round.sequence;
}

void collective_on(Call& call, State& state, Communicator& window) {
  // Assertions let a fence return without waiting for anyone.
  record::MpiCollective row = describe(call, window, Pattern::unordered);
  row.completed = 1;
  record_part(call, state, row);
}

void collective_without_data(Call& call, MPI_Comm comm, Request request) {
  Collective(call, comm, request).record_rootless(false, 0, 0);
}

void barrier(Call& call, MPI_Comm comm, Request request) {
  Collective(call, comm, request).record_rootless(true, 0, 0);
}

void broadcast(Call& call, Parts data, int root, MPI_Comm comm, Request request) {
  Collective part(call, comm, request);
  const bool is_root = part.is_root(root);
  part.record_rooted(Pattern::from_root, root, is_root ? data.bytes() : 0,
                     !is_root && part.is_leaf(root) ? data.bytes() : 0);
}

void reduce(Call& call, Parts data, int root, MPI_Comm comm, Request request) {
  Collective part(call, comm, request);
  part.record_rooted(Pattern::to_root, root, part.is_leaf(root) ? data.bytes() : 0,
                     part.is_root(root) ? data.bytes() : 0);
}

void all_reduce(Call& call, Amount data, MPI_Comm comm, Request request) {
  const std::int64_t bytes = data.bytes();
  Collective(call, comm, request).record_rootless(bytes > 0, bytes, bytes);
}

void scan(Call& call, Parts data, MPI_Comm comm, Request request) {
  const std::int64_t bytes = data.bytes();
  Collective(call, comm, request).record_rootless(false, bytes, bytes);
}

void reduce_scatter(Call& call, Parts data, MPI_Comm comm, Request request) {
  Collective part(call, comm, request);
  const Members& members = part.members();
  part.record_rootless(data.none_empty(members.size), data.total_bytes(members.size),
                       data.bytes(members.position));
}

void gather(Call& call, const void* out_buffer, Parts out, Parts in, int root, MPI_Comm comm,
            Request request) {
  Collective part(call, comm, request);
  const Members& members = part.members();
  std::int64_t sent = 0;
  if (part.is_leaf(root)) sent = in_place(out_buffer) ? in.bytes(members.position) : out.bytes();
  part.record_rooted(Pattern::to_root, root, sent,
                     part.is_root(root) ? in.total_bytes(members.peer_count) : 0);
}

void scatter(Call& call, Parts out, const void* in_buffer, Parts in, int root, MPI_Comm comm,
             Request request) {
  Collective part(call, comm, request);
  const Members& members = part.members();
  std::int64_t received = 0;
  if (part.is_leaf(root)) received = in_place(in_buffer) ? out.bytes(members.position) : in.bytes();
  part.record_rooted(Pattern::from_root, root,
                     part.is_root(root) ? out.total_bytes(members.peer_count) : 0, received);
}

void all_gather(Call& call, const void* out_buffer, Parts out, Parts in, MPI_Comm comm,
                Request request) {
  Collective part(call, comm, request);
  const Members& members = part.members();
  part.record_rootless(in.none_empty(members.peer_count),
                       in_place(out_buffer) ? in.bytes(members.position) : out.bytes(),
                       in.total_bytes(members.peer_count));
}

void all_to_all(Call& call, const void* out_buffer, Parts out, Parts in, MPI_Comm comm,
                Request request) {
  Collective part(call, comm, request);
  const int peers = part.members().peer_count;
  const std::int64_t received = in.total_bytes(peers);
  part.record_rootless(in.all_alike() && received > 0,
                       in_place(out_buffer) ? received : out.total_bytes(peers), received);
}

void gather_from_neighbours(Call& call, Parts out, Parts in, MPI_Comm comm, Request request) {
  Collective part(call, comm, request);
  const auto& [sources, destinations] = part.neighbours(comm);
  const bool sends =
      std::find(destinations.begin(), destinations.end(), true) != destinations.end();
  part.record_rootless(false, sends ? out.bytes() : 0, in.total_bytes(sources));
}

void exchange_with_neighbours(Call& call, Parts out, Parts in, MPI_Comm comm, Request request) {
  Collective part(call, comm, request);
  const auto& [sources, destinations] = part.neighbours(comm);
  part.record_rootless(false, out.total_bytes(destinations), in.total_bytes(sources));
}

}  // namespace tcmpi::mpi
