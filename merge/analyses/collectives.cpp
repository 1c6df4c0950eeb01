#include "analyses/analysis.hpp"
#include "base/flat_map.hpp"

namespace tcmpi::analyses {
namespace {

using tables::Unavailable;
using tables::Unit;
using tables::Value;
using timeline::CollectiveState;

struct Totals {
  std::uint64_t operations = 0;
  std::uint64_t unmatched = 0;
  std::int64_t bytes_sent = 0;
  std::int64_t bytes_received = 0;
  Nanos time = 0;
  std::uint64_t led = 0;
  std::map<Rank, std::uint64_t> summarised_parts;
};

/// By function and the size of the communicator.
using Kinds = std::map<std::pair<std::string_view, std::int32_t>, Totals>;

void add_events(const Scope& scope, Kinds& kinds) {
  const auto& collectives = scope.rows<timeline::Collective>();
  FlatMap<std::pair<StringId, std::int32_t>, Totals*> known;
  std::vector<bool> seen(collectives.size());
  for (const timeline::CollectivePart& part : scope.rows<timeline::CollectivePart>()) {
    const timeline::Collective& collective = collectives[part.collective];
    if (!scope.has(part) || collective.communicator == timeline::no_row) continue;
    const std::int32_t size = scope.rows<timeline::Communicator>()[collective.communicator].size;
    Totals*& found = known[{collective.function, size}];
    if (found == nullptr) found = &kinds[{scope.timeline().text(collective.function), size}];
    Totals& totals = *found;
    if (!seen[part.collective]) {
      seen[part.collective] = true;
      ++totals.operations;
      if (collective.state == CollectiveState::partial ||
          collective.state == CollectiveState::mismatched) {
        ++totals.unmatched;
      }
    }
    totals.bytes_sent += part.bytes_sent;
    totals.bytes_received += part.bytes_received;
    totals.time += scope.counted_time(part);
  }
}

void add_summaries(const Scope& scope, Kinds& kinds) {
  for (const timeline::TransferTotal& sum : scope.rows<timeline::TransferTotal>()) {
    if (sum.kind != record::TransferKind::collective || !scope.has_rank(sum.rank)) continue;
    Totals& totals =
        kinds[{record::without_large_count(scope.timeline().text(sum.name)), sum.size}];
    totals.summarised_parts[sum.rank] += sum.count;
    totals.led += sum.led;
    totals.bytes_sent += sum.bytes_sent;
    totals.bytes_received += sum.bytes_received;
    totals.time += sum.time;
  }
}

/// Summaries have each rank's parts. They give the operations only where the parts add up.
Value count_operations(const Totals& totals, std::uint64_t size, std::size_t world_size) {
  if (totals.summarised_parts.empty()) return totals.operations;
  std::uint64_t parts = 0;
  for (const auto& rank : totals.summarised_parts) parts += rank.second;
  if (totals.operations == 0 && parts == totals.led * size) return totals.led;
  const std::uint64_t each = totals.summarised_parts.begin()->second;
  const bool all_agree = std::all_of(totals.summarised_parts.begin(), totals.summarised_parts.end(),
                                     [&](const auto& rank) { return rank.second == each; });
  return size == world_size && all_agree ? Value(each) : Unavailable{};
}

}  // namespace

void add_collectives(const Analysis& analysis, tables::Report& report) {
  const Scope& scope = analysis.scope;
  Kinds kinds;
  add_events(scope, kinds);
  add_summaries(scope, kinds);
  tables::Table table{.name = "collectives",
                      .title = "Collectives",
                      .columns = {{"name", "name"},
                                  {"size", "ranks"},
                                  {"operations", "operations"},
                                  {"unmatched", "unmatched"},
                                  {"total_ns", "total", Unit::nanos},
                                  {"bytes_sent", "sent", Unit::bytes},
                                  {"bytes_received", "received", Unit::bytes}}};
  for (const auto& [kind, totals] : kinds) {
    table.add({std::string(kind.first), kind.second,
               count_operations(totals, kind.second, scope.rows<timeline::Process>().size()),
               totals.summarised_parts.empty() ? Value(totals.unmatched) : Unavailable{},
               totals.time, totals.bytes_sent, totals.bytes_received});
  }
  table.sort_descending("total_ns");
  scope.explain_mpi_table(table, "collectives");
  report.tables.push_back(table);
}

}  // namespace tcmpi::analyses
