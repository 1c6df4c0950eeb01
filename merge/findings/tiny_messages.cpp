// Messages and collectives so small and so close together that one could carry several.
#include <fmt/core.h>

#include "findings/finding.hpp"

namespace tcmpi::findings {
namespace {

constexpr std::int64_t tiny_bytes = 1024;
constexpr Nanos close_together = 20 * microsecond;
constexpr std::int64_t many_messages = 1000;

}  // namespace

Findings find_tiny_messages(const Case& run) {
  std::vector<bool> is_tiny(run.graph.mpi_call_ends.size());
  FlatMap<std::pair<Rank, Rank>, std::optional<Nanos>> last_ends;
  std::int64_t count = 0;
  std::int64_t bytes = 0;
  const auto add = [&](Rank from, Rank to, std::int64_t size, Nanos start, Nanos end,
                       std::initializer_list<timeline::RowId> calls) {
    const std::optional<Nanos> before = std::exchange(last_ends[{from, to}], end);
    if (!before || start - *before > close_together) return;
    if (start < run.busy.start || start >= run.busy.end) return;
    ++count;
    bytes += size;
    for (const timeline::RowId call : calls) {
      if (call != timeline::no_row) is_tiny[call] = true;
    }
  };
  const auto is_small = [](std::int64_t size) { return size >= 0 && size <= tiny_bytes; };
  for (const timeline::Message& one : run.scope.rows<timeline::Message>()) {
    if (!is_small(one.bytes) || !run.scope.has_rank(one.sender)) continue;
    add(one.sender, one.receiver, one.bytes, one.start, one.start,
        {one.send_call, one.send_end_call, one.receive_call, one.receive_end_call});
  }
  for (const timeline::CollectivePart& part : run.scope.rows<timeline::CollectivePart>()) {
    const std::int64_t size = std::max(part.bytes_sent, part.bytes_received);
    if (size == 0 || !is_small(size) || !run.scope.has_rank(part.rank)) continue;
    add(part.rank, no_rank, size, part.start, end_of(part), {part.call, part.end_call});
  }
  if (count < many_messages) return {};

  graph::Scenario scenario;
  Culprits calls(run.graph);
  for (std::size_t row = 0; row < is_tiny.size(); ++row) {
    const graph::NodeId end = run.graph.mpi_call_ends[row];
    if (!is_tiny[row] || end == graph::no_node) continue;
    if (run.graph.kind_of(run.graph.nodes[end]) != graph::Kind::mpi) continue;
    scenario.scale_node(end, 0);
    calls.add(end);
  }
  const Nanos gain = run.gain(std::move(scenario));
  if (!run.is_worthwhile(gain)) return {};
  return {
      {"tiny_messages", calls.ranks(), gain,
       fmt::format("{} messages of {} bytes on average follow each other closely, and each pays "
                   "the latency. Combining them {}.",
                   count, bytes / count, run.would_save(gain)),
       "Pack the values for one partner into one buffer, or describe them with a derived "
       "datatype, and send or reduce that once.",
       calls.evidence(), calls.example()}};
}

}  // namespace tcmpi::findings
