// Goes through all events in the order of time, and hands each to the tracks that it concerns.
#include <queue>

#include "graph/call_kinds.hpp"
#include "graph/gpu_tracks.hpp"
#include "graph/mpi_ties.hpp"
#include "parallel/tasks.hpp"

namespace tcmpi::graph {
namespace {

using analyses::Scope;
using timeline::CudaCall;
using timeline::MpiCall;
using timeline::RowId;

// A shorter call that neither communicates nor concerns the GPU is part of the work around it.
constexpr Nanos shortest_other_call = 10 * microsecond;

// So many queries in a row, with no longer pauses, are one wait for the GPU.
constexpr std::int64_t fewest_in_spin = 3;
constexpr Nanos longest_pause_in_spin = 2 * millisecond;

// Nodes and edges have 32-bit numbers.
constexpr std::size_t most_events = 1'000'000'000;

struct Pause {
  Nanos start;
  Nanos end;
  Rank rank;
};

std::vector<Pause> list_pauses(const Graph& graph) {
  std::vector<Pause> pauses;
  for (Rank rank = 0; rank < std::ssize(graph.tracked); ++rank) {
    for (const Interval& pause : graph.scope.paused_time(rank).intervals()) {
      pauses.push_back({pause.start, pause.end, rank});
    }
  }
  std::ranges::stable_sort(pauses, {}, &Pause::start);
  return pauses;
}

class Builder {
 public:
  Builder(Graph& graph, const MpiLinks& links, StreamOrder& order,
          const std::vector<timeline::StringSet>& ranges)
      : graph_(graph),
        scope_(graph.scope),
        links_(links),
        order_(order),
        weaver_(graph),
        hosts_(graph, weaver_, ranges),
        mpi_(graph, links, weaver_, hosts_),
        gpu_(graph, weaver_, hosts_, order),
        kinds_(scope_.timeline().strings) {}

  void run() {
    // Of events that start at once, those listed first come first.
    sweep(scope_.rows<timeline::Range>(), graph_.iterations.marks, list_pauses(graph_),
          scope_.rows<timeline::MpiPoll>(), scope_.rows<MpiCall>(), scope_.rows<timeline::Gap>(),
          scope_.rows<CudaCall>(), scope_.rows<timeline::Kernel>(), scope_.rows<timeline::Copy>());
    end_all_before(scope_.window().end);
    while (!endings_.empty() && endings_.top().what == Ending::pause) end_next();
    hosts_.end_work();
    end_all_before(INT64_MAX);
    hosts_.finish();
  }

 private:
  /// A call whose end depends on what happens elsewhere until then.
  struct OpenCall {
    HostTrack* track = nullptr;
    RowId row = timeline::no_row;
    bool is_mpi = false;
    Node end{};
    Frontier awaited{};
  };

  struct Ending {
    enum What : std::uint8_t { pause, nccl_kernel, cuda_call, mpi_call };
    Nanos time;
    What what;
    std::uint32_t which;
    /// Where T cuts a chain of waits, the one that began first is the nearest to the cause.
    RowId row = 0;

    bool operator<(const Ending& other) const {
      return std::tie(time, what, row, which) >
             std::tie(other.time, other.what, other.row, other.which);
    }
  };

  template <class... Tables>
  void sweep(const Tables&... tables) {
    std::array<std::size_t, sizeof...(Tables)> rows{};
    const auto start_of = [](const auto& table, std::size_t row) {
      return row < table.size() ? table[row].start : INT64_MAX;
    };
    std::array starts{start_of(tables, 0)...};
    for (;;) {
      const auto first = std::min_element(starts.begin(), starts.end());
      if (*first > scope_.window().end) return;
      end_all_before(*first);
      const std::size_t chosen = first - starts.begin();
      const auto take_next = [&](const auto& table) {
        const std::size_t row = rows[chosen]++;
        if (graph_.tracked[table[row].rank]) take(table[row], static_cast<RowId>(row));
        *first = start_of(table, row + 1);
      };
      std::size_t index = 0;
      ((index++ == chosen ? take_next(tables) : void()), ...);
    }
  }

  void end_all_before(Nanos time) {
    while (!endings_.empty() && endings_.top().time < time) end_next();
  }

  void end_next() {
    const Ending ending = endings_.top();
    endings_.pop();
    if (ending.what == Ending::pause) return resume(static_cast<Rank>(ending.which), ending.time);
    if (ending.what == Ending::nccl_kernel) return gpu_.end_nccl(ending.which, ending.time);
    end_call(open_[ending.which]);
    free_.push_back(ending.which);
  }

  void resume(Rank rank, Nanos time) {
    catch_up(hosts_.main_of(rank), time);
    hosts_.resume(rank, time);
  }

  void end_call(OpenCall& call) {
    HostTrack* const track = std::exchange(call.track, nullptr);
    if (track == nullptr) return;
    track->open_call.reset();
    if (call.is_mpi) {
      mpi_.leave(call.row, call.end);
    } else {
      gpu_.await(scope_.rows<CudaCall>()[call.row], call.awaited, call.end.time);
    }
    (call.is_mpi ? graph_.mpi_call_ends : graph_.cuda_call_ends)[call.row] =
        hosts_.end_call(*track, call.end);
  }

  /// Endings wait until all that starts at their time has started, but not on their own track.
  void catch_up(HostTrack& track, Nanos time) {
    if (track.open_call && track.busy_until <= time) end_call(open_[*track.open_call]);
  }

  /// The part of an event that its track has, unless that is none or the track is in a call.
  template <class Row>
  std::optional<Interval> claim(HostTrack& track, const Row& row) {
    const Interval span = hosts_.span_of(row.rank);
    if (row.start >= span.end || (row.start < span.start && end_of(row) <= span.start)) return {};
    const Interval part = interval_of(row).within(span);
    catch_up(track, part.start);
    return part.start >= track.busy_until ? std::optional(part) : std::nullopt;
  }

  Node end_of_call(HostTrack& track, Nanos time, Kind kind, CallName name) {
    Node end = hosts_.next_on(track);
    end.time = track.busy_until = time;
    track.spins = 0;
    end.activity = graph_.activities.of(kind, name.function, track.range, name.place);
    return end;
  }

  OpenCall& keep_open(HostTrack& track, RowId row, bool is_mpi, const Node& end) {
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

  [[nodiscard]] Kind kind_of(const MpiCall& call, std::uint8_t traits) const {
    if ((traits & MpiLinks::unmatched) != 0) return Kind::mpi_unmatched;
    const bool stuck = call.ending == record::CallEnd::never_returned;
    if (stuck && (traits & MpiLinks::blocks) == 0) return Kind::mpi_unmatched;
    if ((traits & MpiLinks::communicates) != 0) return Kind::mpi;
    return kinds_.waits_unseen.has(call.function) ? Kind::mpi_unmatched : Kind::mpi_other;
  }

  void take(const MpiCall& call, RowId row) {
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
  bool ends_spin(HostTrack& track, const CudaCall& call) const {
    const bool asks = kinds_.polls_gpu.has(call.function);
    if (!asks || call.start - track.spin.end > longest_pause_in_spin) track.spins = 0;
    if (!asks || call.result == 0) return true;
    track.spin = {track.spins++ > 0 ? track.spin.start : call.start, end_of(call)};
    return false;
  }

  void take(const CudaCall& call, RowId row) {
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

  void take(const timeline::Kernel& /*kernel*/, RowId row) {
    const auto id = static_cast<std::uint32_t>(row);
    if (const auto end = gpu_.start({id, false})) endings_.push({*end, Ending::nccl_kernel, id});
  }

  void take(const timeline::Copy& /*copy*/, RowId row) {
    gpu_.start({static_cast<std::uint32_t>(row), true});
  }

  void take(const timeline::Range& range, RowId /*row*/) {
    if (!graph_.activities.is_programs(range)) return;
    catch_up(hosts_.of(range.rank, range.thread), range.start);
    hosts_.open(range);
  }

  void take(const Iterations::Mark& mark, RowId /*row*/) {
    catch_up(hosts_.main_of(mark.rank), mark.start);
    hosts_.pass(mark);
  }

  void take(const timeline::MpiPoll& fold, RowId /*row*/) {
    if (kinds_.reads_clock.has(fold.function)) return;
    const double share = analyses::share_within(fold, hosts_.span_of(fold.rank));
    HostTrack& track = hosts_.of(fold.rank, fold.thread);
    if (track.is_main) {
      const Nanos fresh = Interval{std::max(fold.start, track.polled_until), end_of(fold)}
                              .within(hosts_.span_of(fold.rank))
                              .length();
      graph_.between_polls[fold.rank] +=
          fresh - static_cast<Nanos>(share * static_cast<double>(fold.inside + fold.between));
      track.polled_until = std::max(track.polled_until, end_of(fold));
    }
    track.polled += static_cast<Nanos>(share * static_cast<double>(fold.inside + fold.between));
  }

  void take(const timeline::Gap& gap, RowId /*row*/) {
    if (gap.cause != record::GapCause::stall) return;
    HostTrack& track = hosts_.of(gap.rank, gap.thread);
    if (const std::optional<Interval> part = claim(track, gap)) {
      hosts_.work_until(track, part->start);
      track.in_mpi = false;
      hosts_.end_call(track, end_of_call(track, part->end, Kind::unrecorded, {}));
    }
  }

  void take(const Pause& pause, RowId /*row*/) {
    const Interval part = Interval{pause.start, pause.end}.within(hosts_.span_of(pause.rank));
    if (part.length() == 0) return;
    HostTrack& track = hosts_.main_of(pause.rank);
    catch_up(track, part.start);
    if (part.start >= track.busy_until) hosts_.work_until(track, part.start);
    endings_.push({part.end, Ending::pause, static_cast<std::uint32_t>(pause.rank)});
  }

  Graph& graph_;
  const Scope& scope_;
  const MpiLinks& links_;
  StreamOrder& order_;
  Weaver weaver_;
  HostTracks hosts_;
  MpiTies mpi_;
  GpuTracks gpu_;
  CallKinds kinds_;
  std::priority_queue<Ending> endings_;
  std::vector<OpenCall> open_;
  std::vector<std::uint32_t> free_;
  Frontier awaited_;
  std::vector<WorkId> launched_;
};

}  // namespace

Graph build_graph(const Scope& scope, const std::vector<timeline::StringSet>& ranges) {
  Graph graph(scope);
  for (const timeline::Process& process : scope.rows<timeline::Process>()) {
    graph.tracked.push_back(process.present() && process.summarised == 0);
  }
  const auto count = [&]<class Row>(Row /*which*/) { return scope.rows<Row>().size(); };
  const std::size_t events = count(MpiCall()) + count(CudaCall()) + count(timeline::Kernel()) +
                             count(timeline::Copy()) + count(timeline::Range());
  if (std::ranges::count(graph.tracked, true) == 0 || scope.elapsed() == 0 ||
      events + count(timeline::Message()) > most_events) {
    return graph;
  }
  std::optional<MpiLinks> links;
  std::optional<StreamOrder> order;
  parallel::side_by_side({[&] {
                            links.emplace(scope);
                            graph.iterations = find_iterations(graph, *links);
                          },
                          [&] {
                            order.emplace(scope);
                            graph.leading_threads = find_leading_threads(scope.timeline());
                          }});
  // Room that is not used is never touched, whereas growing would copy them.
  graph.nodes.reserve(5 * events / 2 + 4 * graph.tracked.size());
  graph.edges.reserve(2 * events);
  graph.between_polls.resize(graph.tracked.size());
  graph.mpi_call_ends.resize(count(MpiCall()), no_node);
  graph.cuda_call_ends.resize(count(CudaCall()), no_node);
  graph.kernel_ends.resize(count(timeline::Kernel()), no_node);
  graph.copy_ends.resize(count(timeline::Copy()), no_node);
  Builder(graph, links.value(), order.value(), ranges).run();
  include_gpu_work(graph);
  return graph;
}

}  // namespace tcmpi::graph
