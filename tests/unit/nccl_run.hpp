#pragma once

#include "synthetic_run.hpp"

namespace tcmpi::test {

using record::NcclFunction;

constexpr std::int64_t megabyte = 1'000'000;

/// A run whose ranks each have a GPU of their own, and one NCCL communicator between them.
class NcclRun : public SyntheticRun {
 public:
  explicit NcclRun(int ranks) : SyntheticRun(ranks) {
    for (Rank rank = 0; rank < ranks; ++rank) {
      (*this)[rank].use_gpu("GPU-" + std::to_string(rank));
      (*this)[rank].add(record::NcclMember{.id = 77, .size = ranks, .position = rank, .nodes = 1});
      (*this)[rank].add(record::SourceChange{.source = record::Source::nccl,
                                             .state = record::SourceState::recording});
    }
  }

  /// Adds a call to the group that the next launch on this rank ends.
  record::CallId call(Rank rank, NcclFunction function, std::int64_t bytes,
                      int peer = record::no_position, bool captured = false) {
    const bool by_peer = is_point_to_point(function);
    (*this)[rank].add(record::NcclCall{
        .time = (*this)[rank].at(0),
        .id = ++last_id_,
        .group = groups_[rank] + 1,
        .sequence = sequences_[{rank, by_peer ? function : NcclFunction{}, by_peer ? peer : 0}]++,
        .bytes = bytes,
        .peer = peer,
        .function = function,
        .captured = captured});
    return last_id_;
  }

  /// Its launch call lies from 10 to 5 us before `start`.
  std::uint64_t launch_event(Rank rank, Nanos start, bool ends_group = true) {
    SyntheticRank& own = (*this)[rank];
    own.add(record::NcclLaunch{own.at(start - 11 * us), own.at(7 * us) - own.at(0), ++last_id_,
                               groups_[rank] + 1, 0, SyntheticRank::main_thread});
    if (ends_group) ++groups_[rank];
    return last_id_;
  }

  std::uint64_t launch(Rank rank, Nanos start, Nanos end, bool ends_group = true) {
    (*this)[rank].kernel("ncclDevKernel_Any", start, end);
    return launch_event(rank, start, ends_group);
  }

  void all_reduce(Rank rank, Nanos start, Nanos end, std::int64_t bytes = megabyte) {
    call(rank, NcclFunction::all_reduce, bytes);
    launch(rank, start, end);
  }

  /// Captures a call at the start, into node 1, which runs as node 2.
  void capture(Rank rank, NcclFunction function = NcclFunction::all_reduce,
               int peer = record::no_position) {
    SyntheticRank& own = (*this)[rank];
    call(rank, function, megabyte, peer, true);
    launch_event(rank, 20 * us);
    own.add(record::GraphNode{own.at(11 * us), 9, 0, SyntheticRank::main_thread});  // no kernel
    own.add(record::GraphNode{own.at(12 * us), 1, 0, SyntheticRank::main_thread});
    own.add(record::GraphNode{own.at(50 * us), 2, 1, SyntheticRank::main_thread});
  }

  void replay(Rank rank, Nanos start) {
    (*this)[rank].kernel("ncclDevKernel_Any", start, start + ms);
    (*this)[rank].recording.rows<record::Kernel>().back().graph_node = 2;
  }

 private:
  std::uint64_t last_id_ = 0;
  std::map<Rank, std::uint64_t> groups_;
  std::map<std::tuple<Rank, NcclFunction, int>, std::uint64_t> sequences_;
};

}  // namespace tcmpi::test
