// One rank's part in one collective: its row, and its request if it has one.
#pragma once

#include "bodies/buffers.hpp"
#include "bodies/communicators.hpp"
#include "bodies/neighbours.hpp"

namespace tcmpi::mpi {

using record::Pattern;

/// What a collective call gave back: nothing where it blocks.
struct Request {
  Request(const MPI_Request* made) : handle(made) {}  // NOLINT(google-explicit-constructor)

  static Request persistent(const MPI_Request* made) {
    Request request(made);
    request.is_persistent = true;
    return request;
  }

  const MPI_Request* handle;
  bool is_persistent = false;
};

// Ranks may start persistent collectives in different orders, so each counts its own rounds.
constexpr std::uint64_t persistent_sequence = 1ULL << 63;
constexpr int bits_for_rounds = 32;

[[gnu::always_inline]] inline record::MpiCollective describe(Call& call, Communicator& comm,
                                                             Pattern pattern) {
  const Members& members = *comm.members;
  return {.sequence = comm.shown->state.collectives++,
          .communicator = comm.index,
          .root = no_rank,
          .pattern = members.inter ? Pattern::unordered : pattern,
          .leads = members.leads,
          .function = call.function(),
          .size = members.size + (members.inter ? members.peer_count : 0)};
}

/// Its operation, or 0 in a pause.
[[gnu::always_inline]] inline record::OperationId record_part(Call& call, State& state,
                                                              record::MpiCollective row,
                                                              Buffers buffers = {}) {
  if (!call.recorded()) return 0;
  row.operation = ++state.last_operation;
  row.call = call.id();
  call.recorder().append(row);
  if (locates_buffers()) [[unlikely]] {
    record_buffers(call.recorder(), row.call, row.operation, buffers, row.bytes_sent,
                   row.bytes_received);
  }
  return row.operation;
}

class Collective {
 public:
  [[gnu::always_inline]] Collective(Call& call, MPI_Comm comm, Request request,
                                    Buffers buffers = {})
      : call_(call),
        comm_(communicator(call, *state_, comm)),
        request_(request),
        buffers_(buffers) {}

  [[nodiscard]] const Members& members() const { return *comm_.members; }

  std::int64_t bytes_of(Amount amount) { return state_->type_sizes.bytes_of(amount); }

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
  [[gnu::always_inline]] void record_rootless(bool all_to_all, std::int64_t sent,
                                              std::int64_t received) {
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
    const record::OperationId operation = record_part(call_, *state_, row, buffers_);
    if (row.completed != 0) return;
    await().post.operation = operation;
    show_request(call_, *request_.handle, operation);
  }

  [[gnu::always_inline]] Pending& await() {
    Pending& pending = state_->requests.add(as_word(*request_.handle));
    pending.activity = Activity::collective;
    pending.post = {.peer = no_rank};
    return pending;
  }

  [[gnu::always_inline]] void prepare(record::MpiCollective row) {
    row.sequence = persistent_sequence | row.sequence << bits_for_rounds;
    Pending& pending = await();
    pending.persistent = true;
    pending.attachment = std::make_shared<Attachment>();
    pending.attachment->next_round = row;
    pending.attachment->buffers = buffers_;
  }

  StateAccess state_;
  Call& call_;
  Communicator& comm_;
  Request request_;
  Buffers buffers_;
};

}  // namespace tcmpi::mpi
