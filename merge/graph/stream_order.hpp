// CUDA's rules of order. It takes the calls as the host makes them, and says which earlier GPU work
// each launch and each synchronisation must wait for.
#pragma once

#include <unordered_map>

#include "graph/graph.hpp"
#include "graph/links.hpp"

namespace tcmpi::graph {

/// A kernel or a copy.
struct WorkId {
  std::uint32_t row;
  bool is_copy;

  [[nodiscard]] std::uint64_t key() const { return std::uint64_t{row} << 1 | (is_copy ? 1 : 0); }
};

template <class Visit>
auto with_work(const analyses::Scope& scope, WorkId work, Visit visit) {
  return work.is_copy ? visit(scope.rows<timeline::Copy>()[work.row])
                      : visit(scope.rows<timeline::Kernel>()[work.row]);
}

struct Awaited {
  Nanos start;
  WorkId work;
  std::uint32_t stream;
  Tie tie;
};

/// At most one for each stream, as the later work of a stream implies the earlier.
using Frontier = std::vector<Awaited>;

class StreamOrder {
 public:
  explicit StreamOrder(const analyses::Scope& scope);

  /// Counts up from 0, in the order in which the streams are asked for.
  template <class Row>
  std::uint32_t stream_of(const Row& row) {
    return stream_of(row.rank, row.context, row.stream);
  }

  [[nodiscard]] bool concerns_gpu(timeline::RowId call) const { return links_.has_any(call); }

  /// Puts what the host waits for in this call into `awaited`, and its work into `launched`.
  void pass(timeline::RowId call, Frontier& awaited, std::vector<WorkId>& launched);

  /// What the work waits for on other streams. It is told once.
  Frontier take_awaited(WorkId work);

 private:
  enum class Role : std::uint8_t { kernel, copy, event, wait };

  struct Stream {
    record::StreamKind kind = record::StreamKind::unknown;
    std::uint32_t context = 0;
    Frontier frontier{};
    bool was_used = false;
    std::uint64_t default_work_seen = 0;
  };

  struct Context {
    std::optional<std::uint32_t> default_stream;
    std::uint64_t default_work = 0;
    Frontier since_default_work;              ///< on the streams that block it
    std::vector<std::uint32_t> used_streams;  ///< since the last wait for all of them
  };

  std::uint32_t stream_of(Rank rank, std::uint32_t context, std::uint32_t stream);
  void add_frontier(std::uint32_t stream, Tie tie, Frontier& to);
  void launch(WorkId work);
  void launch_graph(const std::vector<WorkId>& works);
  void wait(const timeline::CudaWait& wait, Frontier& host);

  const analyses::Scope& scope_;
  Links<Role> links_;
  FlatMap<std::tuple<Rank, std::uint32_t, std::uint32_t>, bool> stream_ids_;
  FlatMap<std::pair<Rank, std::uint32_t>, Context> contexts_;
  std::vector<Stream> streams_;
  std::vector<Awaited> recorded_;  ///< the frontiers of all events
  std::vector<std::pair<std::size_t, std::size_t>> events_;
  std::unordered_map<std::uint64_t, Frontier> awaited_by_work_;
};

}  // namespace tcmpi::graph
