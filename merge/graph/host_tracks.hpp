// The tracks of host threads: the work between their calls, and the ranges that it lies in.
#pragma once

#include <deque>

#include "graph/weaver.hpp"

namespace tcmpi::graph {

struct HostTrack {
  struct OpenRange {
    Nanos end;
    Activities::RangeId id;
    RangeSet chosen;
  };

  Rank rank = no_rank;
  bool is_main = false;
  NodeId last = no_node;
  Nanos busy_until = INT64_MIN;  ///< the end of its last call
  NodeId last_start = no_node;   ///< that of its last MPI call
  bool in_mpi = false;           ///< whether its last call is that one
  std::optional<std::uint32_t> open_call{};
  Nanos polled = 0;                ///< time in empty polls that no node has yet
  Nanos polled_until = INT64_MIN;  ///< the folds of different functions interleave
  Interval spin{};                 ///< the CUDA queries since its last call, which said "not yet"
  std::int64_t spins = 0;
  Activities::RangeId range = 0;
  RangeSet chosen = 0;
  Nanos next_range_end = INT64_MAX;
  std::vector<OpenRange> ranges{};
};

/// What tells a call, and the work before it, from others.
struct CallName {
  StringId function = 0;
  std::uint32_t place = 0;
};

class HostTracks {
 public:
  HostTracks(Graph& graph, Weaver& weaver, const std::vector<timeline::StringSet>& chosen_ranges);

  /// The rank must be tracked.
  HostTrack& of(Rank rank, ThreadId thread) {
    return thread == ranks_[rank].main_thread ? main_of(rank) : helper(rank, thread);
  }
  HostTrack& main_of(Rank rank) { return ranks_[rank].main; }
  [[nodiscard]] std::uint32_t step_of(Rank rank) const { return ranks_[rank].step; }

  /// The part of T in which the rank has a track.
  [[nodiscard]] Interval span_of(Rank rank) const { return ranks_[rank].span; }

  /// The track's next node, but for its time and activity.
  [[nodiscard]] Node next_on(const HostTrack& track) const {
    return {.previous = track.last,
            .step = step_of(track.rank),
            .rank = track.rank,
            .ranges = track.chosen,
            .on_helper = !track.is_main};
  }

  /// Ends the work before a call. Where that call `ends_polling`, the polls are its beginning.
  NodeId work_until(HostTrack& track, Nanos time, CallName next = {}, bool ends_polling = false);

  /// Ends a call, with what the weaver was told that it follows.
  NodeId end_call(HostTrack& track, Node node);

  /// A helper that launches kernels into the main thread's streams works for that, as PyTorch's
  /// does in the backward pass: it is in the main thread's ranges, and that waits for it.
  void enter_main_ranges(HostTrack& helper, Nanos time);
  void note_launch_for_main(const HostTrack& helper) {
    ranks_[helper.rank].helpers_launch = helper.last;
  }

  void open(const timeline::Range& range);
  void close_ranges(HostTrack& track, Nanos time);
  void begin_step(Rank rank) { begin_step(ranks_[rank]); }
  void pass(const Iterations::Mark& mark);

  /// Whatever the ranks waited for in a pause, they go on after the last thing that any had done.
  void resume(Rank rank, Nanos time);

  /// Ends the ranks that are in no call at the end of T, so that the others can wait for them.
  void end_work();

  /// Adds the end of each rank, and that of T.
  void finish();

 private:
  struct RankState {
    HostTrack main;
    ThreadId main_thread = 0;
    Interval span{};
    bool shows_all_waits = false;
    std::uint32_t step = 0;
    std::int32_t iteration = -1;
    NodeId helpers_launch = no_node;
  };

  HostTrack& helper(Rank rank, ThreadId thread);
  void begin_step(RankState& rank);
  void add_work(HostTrack& track, Nanos time, CallName next);

  Graph& graph_;
  Weaver& weaver_;
  const std::vector<timeline::StringSet>& chosen_ranges_;
  std::vector<RankState> ranks_;
  FlatMap<std::pair<Rank, ThreadId>, HostTrack*> helpers_by_thread_;
  std::deque<HostTrack> helpers_;
  NodeId latest_ = no_node;
  Nanos latest_time_ = INT64_MIN;
};

}  // namespace tcmpi::graph
