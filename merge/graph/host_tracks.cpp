#include "graph/host_tracks.hpp"

namespace tcmpi::graph {
namespace {

// Ranges that are not nested can be open in their thousands.
constexpr std::size_t most_open_ranges = 64;

bool shows_all_waits(const analyses::Scope& scope, const timeline::Process& process) {
  return scope.knows_all_mpi_of(process) && process.host_events_lost == 0 &&
         (process.cuda_is_whole() || process.cuda == record::SourceState::unused ||
          process.cuda == record::SourceState::left_out);
}

void take_in_ranges(HostTrack& track) {
  track.range = track.ranges.empty() ? 0 : track.ranges.back().id;
  track.chosen = 0;
  track.next_range_end = INT64_MAX;
  for (const HostTrack::OpenRange& range : track.ranges) {
    track.chosen |= range.chosen;
    track.next_range_end = std::min(track.next_range_end, range.end);
  }
}

}  // namespace

HostTracks::HostTracks(Graph& graph, Weaver& weaver,
                       const std::vector<timeline::StringSet>& chosen_ranges)
    : graph_(graph), weaver_(weaver), chosen_ranges_(chosen_ranges), ranks_(graph.tracked.size()) {
  const Interval window = graph.scope.window();
  graph.iteration_of_step = {-1};
  for (const timeline::Process& process : graph.scope.rows<timeline::Process>()) {
    if (!graph.tracked[process.rank]) continue;
    RankState& rank = ranks_[process.rank];
    rank.main = {.rank = process.rank, .is_main = true};
    rank.main_thread = graph.leading_threads[process.rank];
    rank.span.start = std::clamp(process.first, window.start, window.end);
    rank.span.end = std::clamp(work_of(process).end, rank.span.start, window.end);
    rank.shows_all_waits = shows_all_waits(graph.scope, process);
    end_call(rank.main, {.time = rank.span.start, .rank = process.rank});
  }
}

HostTrack& HostTracks::helper(Rank rank, ThreadId thread) {
  HostTrack*& track = helpers_by_thread_[{rank, thread}];
  if (track == nullptr) track = &helpers_.emplace_back(HostTrack{.rank = rank});
  return *track;
}

NodeId HostTracks::end_call(HostTrack& track, Node node) {
  track.last = weaver_.add(node);
  if (node.time >= latest_time_) {
    latest_ = track.last;
    latest_time_ = node.time;
  }
  return track.last;
}

void HostTracks::add_work(HostTrack& track, Nanos time, CallName next) {
  const RankState& rank = ranks_[track.rank];
  // Nothing records what threads tell each other. Without this, an idle one would seem to work.
  weaver_.follow_if_last(track.is_main ? rank.helpers_launch : rank.main.last, Tie::thread);
  Node node = next_on(track);
  node.time = time;
  node.activity = rank.shows_all_waits
                      ? graph_.activities.of(Kind::host, next.function, track.range, next.place)
                      : graph_.activities.of(Kind::unrecorded, 0, track.range);
  end_call(track, node);
}

void HostTracks::close_ranges(HostTrack& track, Nanos time) {
  while (track.next_range_end <= time) {
    const Nanos end = track.next_range_end;
    if (end > std::max(track.busy_until, span_of(track.rank).start) &&
        end <= span_of(track.rank).end) {
      add_work(track, end, {});
    }
    std::erase_if(track.ranges, [&](const auto& range) { return range.end == end; });
    take_in_ranges(track);
  }
}

NodeId HostTracks::work_until(HostTrack& track, Nanos time, CallName next, bool ends_polling) {
  close_ranges(track, time);
  const Nanos polled = track.polled == 0 ? 0
                                         : std::clamp<Nanos>(time - graph_.begin_of(next_on(track)),
                                                             0, track.polled);
  track.polled -= polled;
  add_work(track, time - polled, next);
  if (polled == 0 || ends_polling) return track.last;
  Node polls = next_on(track);
  polls.time = time;
  polls.activity = graph_.activities.of(Kind::mpi_other, 0, track.range);
  return end_call(track, polls);
}

void HostTracks::enter_main_ranges(HostTrack& helper, Nanos time) {
  HostTrack& main = main_of(helper.rank);
  if (!main.open_call) close_ranges(main, time);
  take_in_ranges(helper);
  helper.chosen |= main.chosen;
  if (helper.range == 0) helper.range = main.range;
}

void HostTracks::open(const timeline::Range& range) {
  HostTrack& track = of(range.rank, range.thread);
  const Interval span = span_of(range.rank);
  close_ranges(track, range.start);
  if (range.start >= span.end || track.ranges.size() == most_open_ranges) return;
  if (range.start > std::max(track.busy_until, span.start)) work_until(track, range.start);
  RangeSet chosen = 0;
  for (std::size_t bit = 0; bit < chosen_ranges_.size(); ++bit) {
    if (chosen_ranges_[bit].has(range.name)) chosen |= 1U << bit;
  }
  track.ranges.push_back({end_of(range), graph_.activities.range_of(range), chosen});
  take_in_ranges(track);
}

void HostTracks::begin_step(RankState& rank) {
  if (++rank.step == graph_.iteration_of_step.size()) {
    graph_.iteration_of_step.push_back(rank.iteration);
  }
}

void HostTracks::pass(const Iterations::Mark& mark) {
  RankState& rank = ranks_[mark.rank];
  close_ranges(rank.main, mark.start);
  rank.iteration = mark.iteration < graph_.iterations.count() ? mark.iteration : -1;
  begin_step(rank);
}

void HostTracks::resume(Rank rank, Nanos time) {
  HostTrack& track = main_of(rank);
  if (track.busy_until > time) return;
  track.busy_until = time;
  close_ranges(track, time);
  weaver_.outlast(latest_, Tie::unrecorded);
  Node node = next_on(track);
  node.time = time;
  end_call(track, node);
}

void HostTracks::end_work() {
  for (RankState& rank : ranks_) {
    if (rank.main.rank != no_rank && !rank.main.open_call) work_until(rank.main, rank.span.end);
  }
}

void HostTracks::finish() {
  std::vector<NodeId> ends;
  for (RankState& rank : ranks_) {
    if (rank.main.rank != no_rank) ends.push_back(work_until(rank.main, rank.span.end));
  }
  // Where T cuts through them all, the critical path ends on a rank that was not left waiting.
  std::stable_partition(ends.begin(), ends.end(), [&](NodeId end) {
    const NodeId before = weaver_[end].previous;
    return before == no_node || !weaver_[before].lags;
  });
  const NodeId last = weaver_.join(ends);
  weaver_.add({.time = graph_.scope.window().end, .previous = last, .rank = weaver_[last].rank});
}

}  // namespace tcmpi::graph
