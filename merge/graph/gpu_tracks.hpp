// The tracks of GPU streams. Each kernel and copy has a node at its start and one at its end.
#pragma once

#include "graph/host_tracks.hpp"
#include "graph/meetings.hpp"
#include "graph/stream_order.hpp"

namespace tcmpi::graph {

class GpuTracks {
 public:
  GpuTracks(Graph& graph, Weaver& weaver, HostTracks& hosts, StreamOrder& order);

  /// `node` is the call's start, or none where that lies outside T.
  void note_launch(timeline::RowId call, NodeId node, const std::vector<WorkId>& works);

  /// Whether these are a helper thread's kernels, in a stream that the main thread uses too.
  bool joins_main_thread(const std::vector<WorkId>& works, bool from_main_thread);

  /// What a library launches within an MPI call is part of that call.
  void leave_out(timeline::RowId call) { launches_[call] = left_out; }

  /// Gives the time at which `end_nccl` is due, for a kernel that waits for other ranks.
  std::optional<Nanos> start(WorkId work);
  void end_nccl(timeline::RowId kernel, Nanos time);

  /// Whether the call seems to block because the host is too far ahead of the GPU.
  [[nodiscard]] bool finds_queue_full(const timeline::CudaCall& call) const;

  /// Names to the weaver what a call that ends at `time` has waited for.
  void await(const timeline::CudaCall& call, const Frontier& awaited, Nanos time);

 private:
  static constexpr NodeId left_out = no_node - 1;

  struct StreamState {
    std::optional<WorkId> last;
    bool is_recent = false;
    bool has_main_threads_work = false;
  };

  struct RankState {
    std::vector<std::uint32_t> recent_streams;
    bool uses_graphs = false;
    std::int64_t queued = 0;  ///< launches whose work has not started
  };

  template <class Row>
  std::optional<Nanos> start(WorkId work, const Row& row);
  StreamState& state_of(std::uint32_t stream);
  void note_use(Rank rank, std::uint32_t stream);
  NodeId& node_of(WorkId work);
  NodeId reach(WorkId work, Nanos time, Nanos tolerance);
  NodeId last_node(Rank rank, Nanos time, bool ends_only);
  [[nodiscard]] bool is_whole(const timeline::NcclPart& part) const;

  Graph& graph_;
  const analyses::Scope& scope_;
  Weaver& weaver_;
  HostTracks& hosts_;
  StreamOrder& order_;
  std::int32_t tracked_ranks_;
  std::vector<NodeId> launches_;  ///< by call
  std::vector<StreamState> streams_;
  std::vector<RankState> ranks_;
  std::vector<Edge> edges_;

  Links<bool> nccl_parts_;  ///< by kernel
  std::vector<bool> nccl_running_;
  std::vector<timeline::RowId> last_parts_;  ///< by operation; none where it is not whole
  Meetings meetings_;
};

}  // namespace tcmpi::graph
