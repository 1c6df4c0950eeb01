#include "graph/gpu_tracks.hpp"

namespace tcmpi::graph {
namespace {

using timeline::Kernel;
using timeline::NcclOperation;
using timeline::NcclPart;
using timeline::no_row;
using timeline::RowId;

// Work may seem to end this much after what waited for it, since the GPU has a clock of its own.
constexpr Nanos host_tolerance = 100 * microsecond;
constexpr Nanos gpu_tolerance = 5 * microsecond;

// A program may make a stream for each iteration.
constexpr std::size_t most_recent_streams = 128;

// CUDA holds about a thousand launches. A slow launch behind this many has waited for room.
constexpr std::int64_t full_queue = 500;
constexpr Nanos longest_free_launch = 10 * microsecond;

std::vector<RowId> find_last_parts(const analyses::Scope& scope) {
  const auto& parts = scope.rows<NcclPart>();
  const auto& operations = scope.rows<NcclOperation>();
  std::vector<RowId> last(operations.size(), no_row);
  std::vector<bool> broken(operations.size());
  for (RowId row = 0; row < std::ssize(parts); ++row) {
    const RowId operation = parts[row].operation;
    const RowId before = std::exchange(last[operation], row);
    if (parts[row].kernel == no_row ||
        operations[operation].state != timeline::CollectiveState::matched ||
        (before != no_row && !scope.clock_error_between(parts[before].rank, parts[row].rank))) {
      broken[operation] = true;
    }
  }
  for (std::size_t operation = 0; operation < last.size(); ++operation) {
    if (broken[operation]) last[operation] = no_row;
  }
  return last;
}

}  // namespace

GpuTracks::GpuTracks(Graph& graph, Weaver& weaver, HostTracks& hosts, StreamOrder& order)
    : graph_(graph),
      scope_(graph.scope),
      weaver_(weaver),
      hosts_(hosts),
      order_(order),
      tracked_ranks_(std::count(graph.tracked.begin(), graph.tracked.end(), true)),
      launches_(scope_.rows<timeline::CudaCall>().size(), no_node),
      ranks_(graph.tracked.size()),
      nccl_parts_(scope_.rows<Kernel>().size()),
      nccl_running_(scope_.rows<Kernel>().size()),
      last_parts_(find_last_parts(scope_)),
      meetings_(last_parts_.size()) {
  const auto& parts = scope_.rows<NcclPart>();
  for (RowId row = 0; row < std::ssize(parts); ++row) {
    if (parts[row].kernel != no_row) nccl_parts_.add(parts[row].kernel, true, row);
  }
}

bool GpuTracks::is_whole(const NcclPart& part) const {
  return last_parts_[part.operation] != no_row;
}

GpuTracks::StreamState& GpuTracks::state_of(std::uint32_t stream) {
  if (stream >= streams_.size()) streams_.resize(stream + 1);
  return streams_[stream];
}

void GpuTracks::note_use(Rank rank, std::uint32_t stream) {
  if (std::exchange(streams_[stream].is_recent, true)) return;
  std::vector<std::uint32_t>& recent = ranks_[rank].recent_streams;
  recent.push_back(stream);
  if (recent.size() <= most_recent_streams) return;
  streams_[recent.front()].is_recent = false;
  recent.erase(recent.begin());
}

bool GpuTracks::joins_main_thread(const std::vector<WorkId>& works, bool from_main_thread) {
  if (works.empty() || works.front().is_copy) return false;
  bool& is_mains =
      state_of(order_.stream_of(scope_.rows<Kernel>()[works.front().row])).has_main_threads_work;
  is_mains = is_mains || from_main_thread;
  return is_mains && !from_main_thread;
}

NodeId& GpuTracks::node_of(WorkId work) {
  return (work.is_copy ? graph_.copy_ends : graph_.kernel_ends)[work.row];
}

void GpuTracks::note_launch(RowId call, NodeId node, const std::vector<WorkId>& works) {
  launches_[call] = node;
  if (node != no_node) ranks_[weaver_[node].rank].queued += std::ssize(works);
  for (const WorkId work : works) {
    if (work.is_copy) continue;
    nccl_parts_.for_each(work.row, [&](bool, RowId row) {
      const NcclPart& part = scope_.rows<NcclPart>()[row];
      const NcclOperation& operation = scope_.rows<NcclOperation>()[part.operation];
      if (is_whole(part) && operation.parts == tracked_ranks_ &&
          pattern_of(operation.function) == record::Pattern::barrier) {
        hosts_.begin_step(part.rank);
      }
    });
  }
}

/// The last node that the work has by `time`.
NodeId GpuTracks::reach(WorkId work, Nanos time, Nanos tolerance) {
  if (node_of(work) == no_node) return no_node;
  const Nanos end = with_work(scope_, work, [](const auto& row) { return end_of(row); });
  const bool is_over = end - time <= tolerance;
  if (!work.is_copy && nccl_running_[work.row]) {
    if (is_over) end_nccl(work.row, std::min(time, end));
    return node_of(work);
  }
  Node& node = graph_.nodes[node_of(work)];
  if (node.time <= time) return node_of(work);
  if (!is_over || node.ready > time) return node.previous;
  node.time = time;
  return node_of(work);
}

NodeId GpuTracks::last_node(Rank rank, Nanos time, bool ends_only) {
  NodeId last = no_node;
  for (const std::uint32_t stream : ranks_[rank].recent_streams) {
    const std::optional<WorkId> work = streams_[stream].last;
    if (!work) continue;
    NodeId node = node_of(*work);
    const bool ends_later = weaver_[node].time > time;
    if (ends_only && (ends_later || (!work->is_copy && nccl_running_[work->row]))) continue;
    if (ends_later) node = weaver_[node].previous;
    if (node != no_node && (last == no_node || weaver_[node].time > weaver_[last].time))
      last = node;
  }
  return last;
}

bool GpuTracks::finds_queue_full(const timeline::CudaCall& call) const {
  return ranks_[call.rank].queued >= full_queue && call.duration > longest_free_launch;
}

std::optional<Nanos> GpuTracks::start(WorkId work) {
  return with_work(scope_, work, [&](const auto& row) { return start(work, row); });
}

template <class Row>
std::optional<Nanos> GpuTracks::start(WorkId work, const Row& row) {
  const Frontier awaited = order_.take_awaited(work);
  const NodeId launch = row.call != no_row ? launches_[row.call] : no_node;
  const Interval window = scope_.window();
  const Interval span = interval_of(row).within(window);
  if (!graph_.tracked[row.rank] || launch == left_out || row.start >= window.end ||
      end_of(row) < window.start) {
    return std::nullopt;
  }
  const std::uint32_t stream = order_.stream_of(row);
  const std::optional<WorkId> before = std::exchange(state_of(stream).last, std::nullopt);
  note_use(row.rank, stream);

  Node node{.time = span.start, .step = hosts_.step_of(row.rank), .rank = row.rank};
  // A kernel may start before the one that it follows has ended. Only a graph's need not follow it.
  if (before)
    node.previous = reach(*before, span.start, row.graph_node != 0 ? gpu_tolerance : INT64_MAX);
  edges_.clear();
  for (const Awaited& other : awaited) {
    edges_.push_back({reach(other.work, span.start, gpu_tolerance), other.tie});
  }
  for (const Edge& edge : edges_) weaver_.follow(edge.from, edge.tie);
  if (row.graph_node != 0) {  // its edges are not recorded
    ranks_[row.rank].uses_graphs = true;
    weaver_.follow_if_last(last_node(row.rank, span.start, true), Tie::stream_event);
  }
  Activities::RangeId range = 0;
  if (launch != no_node) {
    --ranks_[row.rank].queued;
    weaver_.follow(launch, Tie::launch);
    node.step = weaver_[launch].step;
    node.ranges = weaver_[launch].ranges;
    range = graph_.activities.range_of(weaver_[launch].activity);
  } else if (row.call == no_row) {
    weaver_.follow_if_last(hosts_.main_of(row.rank).last, Tie::launch);
  }
  node.activity = graph_.activities.of(Kind::queue, 0, range);
  node.previous = node_of(work) = weaver_.add(node);
  streams_[stream].last = work;

  if constexpr (std::is_same_v<Row, Kernel>) {
    if (scope_.is_nccl_kernel(row.name)) {
      nccl_running_[work.row] = true;
      nccl_parts_.for_each(work.row, [&](bool, RowId part_row) {
        const NcclPart& part = scope_.rows<NcclPart>()[part_row];
        if (is_whole(part)) meetings_[part.operation].enter(node.previous, false);
      });
      return span.end;
    }
    node.activity = graph_.activities.of(Kind::kernel, row.name, range);
  } else {
    node.activity = graph_.activities.of(row, range);
  }
  node.time = span.end;
  node_of(work) = weaver_.add(node);
  return std::nullopt;
}

void GpuTracks::end_nccl(RowId kernel, Nanos time) {
  if (!nccl_running_[kernel]) return;
  nccl_running_[kernel] = false;
  bool known = nccl_parts_.has_any(kernel);
  nccl_parts_.for_each(kernel, [&](bool, RowId row) {
    const NcclPart& part = scope_.rows<NcclPart>()[row];
    known = known && is_whole(part);
    if (!is_whole(part)) return;
    weaver_.follow(meetings_[part.operation].all(weaver_), Tie::nccl);
    const NcclPart& last = scope_.rows<NcclPart>()[last_parts_[part.operation]];
    const bool needs_all = pattern_of(part.function) == record::Pattern::barrier ||
                           part.function == record::NcclFunction::receive;
    if (needs_all && last.start >= time && graph_.kernel_ends[last.kernel] == no_node) {
      weaver_.outlast(hosts_.main_of(last.rank).last, Tie::nccl);
    }
    meetings_.leave(part.operation, scope_.rows<NcclOperation>()[part.operation].parts);
  });
  Node node = weaver_[graph_.kernel_ends[kernel]];
  node.previous = graph_.kernel_ends[kernel];
  node.time = time;
  node.activity = graph_.activities.of(known ? Kind::nccl : Kind::nccl_unmatched,
                                       scope_.rows<Kernel>()[kernel].name,
                                       graph_.activities.range_of(node.activity));
  graph_.kernel_ends[kernel] = weaver_.add(node);
}

void GpuTracks::await(const timeline::CudaCall& call, const Frontier& awaited, Nanos time) {
  // A query waits for nothing: it only learns of what is over.
  const Nanos tolerance = call.blocking != 0 ? host_tolerance : 0;
  edges_.clear();
  for (const Awaited& work : awaited)
    edges_.push_back({reach(work.work, time, tolerance), Tie::gpu});
  for (const Edge& edge : edges_) weaver_.follow(edge.from, edge.tie);
  if (call.blocking != 0 && (awaited.empty() || ranks_[call.rank].uses_graphs)) {
    weaver_.follow_if_last(last_node(call.rank, time, true), Tie::gpu);
  } else if (call.blocking == 0 && awaited.empty()) {  // it spun, or the queue was full
    weaver_.follow_if_last(last_node(call.rank, time, false), Tie::gpu);
  }
}

}  // namespace tcmpi::graph
