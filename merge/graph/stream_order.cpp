#include "graph/stream_order.hpp"

namespace tcmpi::graph {
namespace {

using record::StreamKind;
using record::WaitKind;
using timeline::no_row;
using timeline::RowId;

void merge(Awaited work, Tie tie, Frontier& frontier) {
  work.tie = tie;
  for (Awaited& known : frontier) {
    if (known.stream != work.stream) continue;
    // An order that the program asked for stays when the default stream's is taken away.
    if (work.start > known.start || (work.start == known.start && tie < known.tie)) known = work;
    return;
  }
  frontier.push_back(work);
}

template <class Works>
void merge_all(const Works& works, Tie tie, Frontier& frontier) {
  for (const Awaited& work : works) merge(work, tie, frontier);
}

}  // namespace

StreamOrder::StreamOrder(const analyses::Scope& scope)
    : scope_(scope),
      links_(scope.rows<timeline::CudaCall>().size()),
      events_(scope.rows<timeline::CudaEvent>().size()) {
  const auto link = [&](const auto& rows, Role role) {
    for (RowId row = 0; row < std::ssize(rows); ++row) {
      if (rows[row].call != no_row) links_.add(rows[row].call, role, row);
    }
  };
  links_.reserve(scope.rows<timeline::Kernel>().size() + scope.rows<timeline::Copy>().size() +
                 events_.size() + scope.rows<timeline::CudaWait>().size());
  link(scope.rows<timeline::Kernel>(), Role::kernel);
  link(scope.rows<timeline::Copy>(), Role::copy);
  link(scope.rows<timeline::CudaEvent>(), Role::event);
  link(scope.rows<timeline::CudaWait>(), Role::wait);
  for (const timeline::Stream& row : scope.rows<timeline::Stream>()) {
    const std::uint32_t id = stream_of(row);
    streams_[id].kind = row.kind;
    if (row.kind == StreamKind::legacy) contexts_[{row.rank, row.context}].default_stream = id;
  }
}

std::uint32_t StreamOrder::stream_of(Rank rank, std::uint32_t context, std::uint32_t stream) {
  const std::size_t id = stream_ids_.position_of({rank, context, stream});
  if (id == streams_.size()) {
    streams_.push_back(
        {.context = static_cast<std::uint32_t>(contexts_.position_of({rank, context}))});
  }
  return id;
}

void StreamOrder::add_frontier(std::uint32_t stream, Tie tie, Frontier& to) {
  merge_all(streams_[stream].frontier, tie, to);
  if (streams_[stream].kind == StreamKind::legacy) {
    merge_all(contexts_.entry_at(streams_[stream].context).second.since_default_work, tie, to);
  }
}

void StreamOrder::launch(WorkId work) {
  const Awaited self = with_work(scope_, work, [&](const auto& row) {
    return Awaited{row.start, work, stream_of(row), Tie::stream_event};
  });
  Stream& stream = streams_[self.stream];
  Context& context = contexts_.entry_at(stream.context).second;
  if (!std::exchange(stream.was_used, true)) context.used_streams.push_back(self.stream);
  if (stream.kind == StreamKind::legacy) {
    merge_all(context.since_default_work, Tie::default_stream, stream.frontier);
    context.since_default_work.clear();
    ++context.default_work;
  } else if (stream.kind == StreamKind::blocking && context.default_stream) {
    if (std::exchange(stream.default_work_seen, context.default_work) != context.default_work) {
      merge_all(streams_[*context.default_stream].frontier, Tie::default_stream, stream.frontier);
    }
    merge(self, Tie::default_stream, context.since_default_work);
  }
  std::erase_if(stream.frontier, [&](const Awaited& other) { return other.stream == self.stream; });
  if (!stream.frontier.empty()) awaited_by_work_[work.key()] = stream.frontier;
  stream.frontier.assign(1, self);
}

/// A graph's branches run on streams of their own, which all begin and end with the launch.
void StreamOrder::launch_graph(const std::vector<WorkId>& works) {
  std::vector<std::uint32_t> streams;
  for (const WorkId work : works) {
    const std::uint32_t stream =
        with_work(scope_, work, [&](const auto& row) { return stream_of(row); });
    if (std::ranges::find(streams, stream) == streams.end()) streams.push_back(stream);
  }
  const auto unite = [&] {
    Frontier all;
    for (const std::uint32_t id : streams) merge_all(streams_[id].frontier, Tie::stream_event, all);
    for (const std::uint32_t id : streams) streams_[id].frontier = all;
  };
  unite();
  for (const WorkId work : works) launch(work);
  unite();
}

void StreamOrder::wait(const timeline::CudaWait& wait, Frontier& host) {
  std::span<const Awaited> event;
  if (wait.cuda_event != no_row) {
    event = std::span(recorded_).subspan(events_[wait.cuda_event].first,
                                         events_[wait.cuda_event].second);
  }
  if (wait.kind == WaitKind::host_for_event) merge_all(event, Tie::gpu, host);
  if (wait.kind == WaitKind::host_for_stream) add_frontier(stream_of(wait), Tie::gpu, host);
  if (wait.kind == WaitKind::stream_for_event) {
    const std::uint32_t stream = stream_of(wait);
    merge_all(event, Tie::stream_event, streams_[stream].frontier);
  }
  if (wait.kind != WaitKind::host_for_context) return;
  // What one such wait has covered, the host is behind from then on.
  for (const std::uint32_t stream :
       std::exchange(contexts_[{wait.rank, wait.context}].used_streams, {})) {
    streams_[stream].was_used = false;
    for (Awaited work : streams_[stream].frontier) {
      work.tie = Tie::gpu;
      if (work.stream == stream) host.push_back(work);
    }
  }
}

void StreamOrder::pass(RowId call, Frontier& awaited, std::vector<WorkId>& launched) {
  awaited.clear();
  launched.clear();
  links_.for_each(call, [&](Role role, RowId row) {
    if (role == Role::wait) return wait(scope_.rows<timeline::CudaWait>()[row], awaited);
    if (role != Role::event) {
      return launched.push_back({static_cast<std::uint32_t>(row), role == Role::copy});
    }
    Frontier frontier;
    add_frontier(stream_of(scope_.rows<timeline::CudaEvent>()[row]), Tie::stream_event, frontier);
    events_[row] = {recorded_.size(), frontier.size()};
    recorded_.insert(recorded_.end(), frontier.begin(), frontier.end());
  });
  const bool blocks = scope_.rows<timeline::CudaCall>()[call].blocking != 0;
  // A small upload returns when what was before it is done, and may itself start later.
  if (blocks && launched.size() == 1) {
    add_frontier(
        with_work(scope_, launched.front(), [&](const auto& row) { return stream_of(row); }),
        Tie::gpu, awaited);
  }
  if (launched.size() > 1) {
    std::ranges::stable_sort(launched, {}, [&](WorkId work) {
      return with_work(scope_, work, [](const auto& row) { return row.start; });
    });
    launch_graph(launched);
  } else if (!launched.empty()) {
    launch(launched.front());
  }

  if (blocks && !launched.empty()) awaited.push_back({0, launched.back(), 0, Tie::gpu});
}

Frontier StreamOrder::take_awaited(WorkId work) {
  if (awaited_by_work_.empty()) return {};
  auto entry = awaited_by_work_.extract(work.key());
  return entry.empty() ? Frontier() : std::move(entry.mapped());
}

}  // namespace tcmpi::graph
