// Puts the MPI and CUDA calls of each thread on its track.
#pragma once

#include "graph/call_kinds.hpp"
#include "graph/endings.hpp"
#include "graph/gpu_tracks.hpp"
#include "graph/mpi_ties.hpp"

namespace tcmpi::graph {

class HostCalls {
 public:
  HostCalls(Graph& graph, const MpiLinks& links, StreamOrder& order, Weaver& weaver,
            HostTracks& hosts, GpuTracks& gpu, Endings& endings);

  void take(const timeline::MpiCall& call, timeline::RowId row);
  void take(const timeline::CudaCall& call, timeline::RowId row);
  void take(const timeline::MpiPoll& fold, timeline::RowId row);
  void take(const timeline::Gap& gap, timeline::RowId row);

  /// For an ending that this has announced.
  void end(const Ending& ending);

  /// Endings wait until all that starts at their time has started, but not on their own track.
  void catch_up(HostTrack& track, Nanos time) {
    if (track.open_call && track.busy_until <= time) end_call(open_[*track.open_call]);
  }

 private:
  /// A call whose end depends on what happens elsewhere until then.
  struct OpenCall {
    HostTrack* track = nullptr;
    timeline::RowId row = timeline::no_row;
    bool is_mpi = false;
    Node end{};
    Frontier awaited{};
  };

  void end_call(OpenCall& call);
  template <class Row>
  std::optional<Interval> claim(HostTrack& track, const Row& row);
  Node end_of_call(HostTrack& track, Nanos time, Kind kind, CallName name);
  OpenCall& keep_open(HostTrack& track, timeline::RowId row, bool is_mpi, const Node& end);
  [[nodiscard]] Kind kind_of(const timeline::MpiCall& call, std::uint8_t traits) const;
  bool ends_spin(HostTrack& track, const timeline::CudaCall& call) const;

  Graph& graph_;
  const MpiLinks& links_;
  StreamOrder& order_;
  HostTracks& hosts_;
  GpuTracks& gpu_;
  Endings& endings_;
  MpiTies mpi_;
  CallKinds kinds_;
  std::vector<OpenCall> open_;
  std::vector<std::uint32_t> free_;
  Frontier awaited_;
  std::vector<WorkId> launched_;
};

}  // namespace tcmpi::graph
