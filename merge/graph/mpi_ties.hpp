// Ties the ends of MPI calls to the calls of other ranks that they waited for.
#pragma once

#include "graph/host_tracks.hpp"
#include "graph/meetings.hpp"
#include "graph/mpi_links.hpp"

namespace tcmpi::graph {

class MpiTies {
 public:
  MpiTies(const Graph& graph, const MpiLinks& links, Weaver& weaver, HostTracks& hosts);

  /// `node` is the call's start, or none where that lies outside T.
  void enter(timeline::RowId call, NodeId node);

  /// Names to the weaver what the call's `end` follows. It may put nodes before that.
  void leave(timeline::RowId call, Node& end);

 private:
  void follow_call(timeline::RowId call, Tie tie, Nanos time, bool is_certain);
  [[nodiscard]] bool ends_soon_after(NodeId other, const Node& end) const;
  void leave_collective(const timeline::CollectivePart& part, Node& end);
  void note_progress(NodeId node);

  const analyses::Scope& scope_;
  const MpiLinks& links_;
  Weaver& weaver_;
  HostTracks& hosts_;
  std::int32_t tracked_ranks_;
  std::vector<NodeId> starts_;  ///< by call
  Meetings meetings_;
  NodeId progress_ = no_node;
};

}  // namespace tcmpi::graph
