// Goes through all events in the order of time, and hands each to the tracks that it concerns.
#include "graph/host_calls.hpp"
#include "parallel/tasks.hpp"

namespace tcmpi::graph {
namespace {

using analyses::Scope;
using timeline::CudaCall;
using timeline::MpiCall;
using timeline::RowId;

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
        weaver_(graph),
        hosts_(graph, weaver_, ranges),
        gpu_(graph, weaver_, hosts_, order),
        calls_(graph, links, order, weaver_, hosts_, gpu_, endings_) {}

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
    calls_.end(ending);
  }

  void resume(Rank rank, Nanos time) {
    calls_.catch_up(hosts_.main_of(rank), time);
    hosts_.resume(rank, time);
  }

  template <class Call>
  void take(const Call& call, RowId row) {
    calls_.take(call, row);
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
    calls_.catch_up(hosts_.of(range.rank, range.thread), range.start);
    hosts_.open(range);
  }

  void take(const Iterations::Mark& mark, RowId /*row*/) {
    calls_.catch_up(hosts_.main_of(mark.rank), mark.start);
    hosts_.pass(mark);
  }

  void take(const Pause& pause, RowId /*row*/) {
    const Interval part = Interval{pause.start, pause.end}.within(hosts_.span_of(pause.rank));
    if (part.length() == 0) return;
    HostTrack& track = hosts_.main_of(pause.rank);
    calls_.catch_up(track, part.start);
    if (part.start >= track.busy_until) hosts_.work_until(track, part.start);
    endings_.push({part.end, Ending::pause, static_cast<std::uint32_t>(pause.rank)});
  }

  Graph& graph_;
  const Scope& scope_;
  Weaver weaver_;
  HostTracks hosts_;
  GpuTracks gpu_;
  Endings endings_;
  HostCalls calls_;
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
