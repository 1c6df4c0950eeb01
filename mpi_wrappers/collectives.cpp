#include "collectives.hpp"

#include "communicators.hpp"
#include "requests.hpp"

namespace tcmpi::mpi {
namespace {

using record::Pattern;

bool in_place(const void* buffer) { return buffer == MPI_IN_PLACE; }  // NOLINT(*-int-to-ptr)

/// This rank's part in one collective.
class Collective {
 public:
  Collective(Call& call, MPI_Comm comm, Request request)
      : call_(call), comm_(communicator(call, *state_, comm)), request_(request) {}

  [[nodiscard]] const Members& members() const { return *comm_.members; }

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
  void record(Pattern pattern, std::int64_t sent, std::int64_t received, Rank root) {
    const record::OperationId operation = ++state_->last_operation;
    const bool completed = finished_at_once(request_);
    call_.recorder().append(
        record::MpiCollective{.operation = operation,
                              .call = call_.id(),
                              .sequence = comm_.collectives++,
                              .bytes_sent = sent,
                              .bytes_received = received,
                              .communicator = comm_.index,
                              .root = root,
                              .pattern = members().inter ? Pattern::unordered : pattern,
                              .completed = completed});
    if (completed) return;
    Pending pending;
    pending.post = {.operation = operation, .peer = no_rank};
    state_->requests.set(*request_, std::move(pending));
  }

  StateAccess state_;
  Call& call_;
  Communicator& comm_;
  Request request_;
};

}  // namespace

std::int64_t Parts::bytes(int part) const {
  return bytes_of(all_alike() ? count_ : counts_[part], types_ != nullptr ? types_[part] : type_);
}

std::int64_t Parts::total_bytes(int parts) const {
  if (all_alike()) return bytes() * parts;
  std::int64_t total = 0;
  for (int part = 0; part < parts; ++part) total += bytes(part);
  return total;
}

bool Parts::none_empty(int parts) const {
  for (int part = 0; part < (all_alike() ? 1 : parts); ++part) {
    if (bytes(part) == 0) return false;
  }
  return true;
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

void all_reduce(Call& call, Parts data, MPI_Comm comm, Request request) {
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

}  // namespace tcmpi::mpi
