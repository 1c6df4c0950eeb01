#include "graph/host_calls.hpp"

namespace tcmpi::graph {
namespace {

using timeline::CudaCall;
using timeline::MpiCall;
using timeline::RowId;

// A shorter call that neither communicates nor concerns the GPU is part of the work around it.
constexpr Nanos shortest_other_call = 10 * microsecond;

// So many queries in a row, with no longer pauses, are one wait for the GPU.
constexpr std::int64_t fewest_in_spin = 3;
constexpr Nanos longest_pause_in_spin = 2 * millisecond;

}  // namespace

HostCalls::HostCalls(Graph& graph, const MpiLinks& links, StreamOrder& order, Weaver& weaver,
                     HostTracks& hosts, GpuTracks& gpu, Endings& endings)
    : graph_(graph),
      links_(links),
      order_(order),
      hosts_(hosts),
      gpu_(gpu),
      endings_(endings),
      mpi_(graph, links, weaver, hosts),
      kinds_(graph.scope.timeline().strings) {}

void HostCalls::end(const Ending& ending) {
  end_call(open_[ending.which]);
  free_.push_back(ending.which);
}

void HostCalls::end_call(OpenCall& call) {
  HostTrack* const track = std::exchange(call.track, nullptr);
  if (track == nullptr) return;
  track->open_call.reset();
  if (call.is_mpi) {
    mpi_.leave(call.row, call.end);
  } else {
    gpu_.await(graph_.scope.rows<CudaCall>()[call.row], call.awaited, call.end.time);
  }
  (call.is_mpi ? graph_.mpi_call_ends : graph_.cuda_call_ends)[call.row] =
      hosts_.end_call(*track, call.end);
}

/// The part of an event that its track has, unless that is none or the track is in a call.
template <class Row>
std::optional<Interval> HostCalls::claim(HostTrack& track, const Row& row) {
  const Interval span = hosts_.span_of(row.rank);
  if (row.start >= span.end || (row.start < span.start && end_of(row) <= span.start)) return {};
  const Interval part = interval_of(row).within(span);
  catch_up(track, part.start);
  return part.start >= track.busy_until ? std::optional(part) : std::nullopt;
}

Node HostCalls::end_of_call(HostTrack& track, Nanos time, Kind kind, CallName name) {
  Node end = hosts_.next_on(track);
  end.time = track.busy_until = time;
  track.spins = 0;
  end.activity = graph_.activities.of(kind, name.function, track.range, name.place);
  return end;
}

HostCalls::OpenCall& HostCalls::keep_open(HostTrack& track, RowId row, bool is_mpi,
                                          const Node& end) {
  if (free_.empty()) {
    free_.push_back(open_.size());
    open_.emplace_back();
  }
  const std::uint32_t slot = free_.back();
  free_.pop_back();
  track.open_call = slot;
  endings_.push({end.time, is_mpi ? Ending::mpi_call : Ending::cuda_call, slot, row});
  OpenCall& call = open_[slot];
  call.track = &track;
  call.row = row;
  call.is_mpi = is_mpi;
  call.end = end;
  return call;
}

Kind HostCalls::kind_of(const MpiCall& call, std::uint8_t traits) const {
  if ((traits & MpiLinks::unmatched) != 0) return Kind::mpi_unmatched;
  const bool stuck = call.ending == record::CallEnd::never_returned;
  if (stuck && (traits & MpiLinks::blocks) == 0) return Kind::mpi_unmatched;
  if ((traits & MpiLinks::communicates) != 0) return Kind::mpi;
  return kinds_.waits_unseen.has(call.function) ? Kind::mpi_unmatched : Kind::mpi_other;
}

void HostCalls::take(const MpiCall& call, RowId row) {
  const std::uint8_t traits = links_.traits[row];
  HostTrack& track = hosts_.of(call.rank, call.thread);
  if (traits == 0 &&
      (call.duration < shortest_other_call || kinds_.reads_clock.has(call.function))) {
    return;
  }
  const std::optional<Interval> part = claim(track, call);
  if (!part) return mpi_.enter(row, call.start < track.busy_until ? track.last_start : no_node);
  const bool blocks = (traits & MpiLinks::blocks) != 0;
  const CallName name{call.function, graph_.activities.place_of(call.rank, call.site)};
  track.last_start =
      hosts_.work_until(track, part->start, name, blocks && kinds_.polls_mpi.has(call.function));
  track.polled = 0;
  track.in_mpi = true;
  const Node end = end_of_call(track, part->end, kind_of(call, traits), name);
  mpi_.enter(row, track.last_start);
  if (blocks && links_.links.has_any(row)) {
    keep_open(track, row, true, end);
  } else {
    graph_.mpi_call_ends[row] = hosts_.end_call(track, end);
  }
}

/// False for a query that says "not yet", which only adds to the track's spin.
bool HostCalls::ends_spin(HostTrack& track, const CudaCall& call) const {
  const bool asks = kinds_.polls_gpu.has(call.function);
  if (!asks || call.start - track.spin.end > longest_pause_in_spin) track.spins = 0;
  if (!asks || call.result == 0) return true;
  track.spin = {track.spins++ > 0 ? track.spin.start : call.start, end_of(call)};
  return false;
}

void HostCalls::take(const CudaCall& call, RowId row) {
  if (call.depth != 0) return;
  HostTrack& track = hosts_.of(call.rank, call.thread);
  if (!ends_spin(track, call)) return;
  const bool spins = track.spins >= fewest_in_spin;
  const bool concerns_gpu = spins || order_.concerns_gpu(row);
  if (!concerns_gpu && call.blocking == 0 && call.duration < shortest_other_call) return;
  const std::optional<Interval> part = claim(track, call);
  if (!part && track.in_mpi && call.start < track.busy_until) return gpu_.leave_out(row);
  order_.pass(row, awaited_, launched_);
  const bool works_for_main = gpu_.joins_main_thread(launched_, track.is_main);
  if (!part) return gpu_.note_launch(row, no_node, launched_);
  const Nanos earliest = std::min(part->start, graph_.begin_of(hosts_.next_on(track)));
  const Nanos begin = spins ? std::clamp(track.spin.start, earliest, part->start) : part->start;
  hosts_.close_ranges(track, begin);
  if (works_for_main) hosts_.enter_main_ranges(track, begin);
  // A range says more of the work than the launch that happens to follow it.
  const NodeId start = hosts_.work_until(track, begin, {track.range == 0 ? call.function : 0});
  track.in_mpi = false;
  const Node end = end_of_call(track, part->end, Kind::cuda_call, {call.function});
  gpu_.note_launch(row, start, launched_);
  if (call.blocking != 0 || spins || !awaited_.empty() || gpu_.finds_queue_full(call)) {
    keep_open(track, row, false, end).awaited = awaited_;
  } else {
    graph_.cuda_call_ends[row] = hosts_.end_call(track, end);
  }
  if (works_for_main) hosts_.note_launch_for_main(track);
}

void HostCalls::take(const timeline::MpiPoll& fold, RowId /*row*/) {
  if (kinds_.reads_clock.has(fold.function)) return;
  const double share = analyses::share_within(fold, hosts_.span_of(fold.rank));
  const auto polled = static_cast<Nanos>(share * static_cast<double>(fold.inside + fold.between));
  HostTrack& track = hosts_.of(fold.rank, fold.thread);
  if (track.is_main) {
    const Nanos fresh = Interval{std::max(fold.start, track.polled_until), end_of(fold)}
                            .within(hosts_.span_of(fold.rank))
                            .length();
    graph_.between_polls[fold.rank] += fresh - polled;
    track.polled_until = std::max(track.polled_until, end_of(fold));
  }
  track.polled += polled;
}

void HostCalls::take(const timeline::Gap& gap, RowId /*row*/) {
  if (gap.cause != record::GapCause::stall) return;
  HostTrack& track = hosts_.of(gap.rank, gap.thread);
  if (const std::optional<Interval> part = claim(track, gap)) {
    hosts_.work_until(track, part->start);
    track.in_mpi = false;
    hosts_.end_call(track, end_of_call(track, part->end, Kind::unrecorded, {}));
  }
}

}  // namespace tcmpi::graph
