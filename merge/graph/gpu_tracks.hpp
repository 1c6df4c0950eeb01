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

  struct RankState {
    std::vector<std::uint32_t> streams;
    bool uses_graphs = false;
    std::int64_t queued = 0;  ///< launches whose work has not started
  };

  template <class Row>
  std::optional<Nanos> start(WorkId work, const Row& row);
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
  std::vector<NodeId> launches_;                ///< by call
  std::vector<std::optional<WorkId>> streams_;  ///< the last work of each
  std::vector<RankState> ranks_;
  std::vector<Edge> edges_;

  Links<bool> nccl_parts_;  ///< by kernel
  std::vector<bool> nccl_running_;
  std::vector<timeline::RowId> last_parts_;  ///< by operation; none where it is not whole
  Meetings meetings_;
};

}  // namespace tcmpi::graph
