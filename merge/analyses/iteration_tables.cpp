// The tables of the iterations, and of the imbalance over them.
#include <cmath>

#include "analyses/analysis.hpp"

namespace tcmpi::analyses {
namespace {

using graph::Basis;
using tables::Table;
using tables::Unit;
using tables::Value;

const char* name_of(Basis basis) { return basis == Basis::gpu ? "gpu" : "host"; }

Table loop_table(const Analysis& analysis) {
  Table table{"iterations",
              "Iterations",
              tables::Layout::record,
              {{"source", "found from"},
               {"name", "name"},
               {"count", "count"},
               {"median_ns", "median", Unit::nanos},
               {"min_ns", "shortest", Unit::nanos},
               {"max_ns", "longest", Unit::nanos},
               {"from_ns", "", Unit::nanos},
               {"to_ns", "", Unit::nanos}}};
  if (!analysis.diagnosis) return undiagnosed(analysis.scope, std::move(table));
  const graph::Iterations& loop = analysis.diagnosis->graph.iterations;
  const auto [first, end] = loop.within(analysis.scope.window());
  if (first == end) {
    table.why_empty = "no range and no communication repeats on all ranks in this time";
    return table;
  }
  std::vector<Nanos> lengths;
  for (std::int32_t at = first; at < end; ++at) {
    const Interval whole{loop.bounds[at], loop.bounds[at + 1]};
    const Nanos paused =
        whole.within(analysis.scope.window()).length() - analysis.diagnosis->graph.counted(whole);
    lengths.push_back(whole.length() - paused);
  }
  std::ranges::sort(lengths);
  table.add({loop.source, loop.name, end - first, lengths[lengths.size() / 2], lengths.front(),
             lengths.back(), loop.bounds[first], loop.bounds[end]});
  return table;
}

}  // namespace

void add_iterations(const Analysis& analysis, tables::Report& report) {
  Table balances{.name = "imbalance",
                 .title = "Imbalance over time",
                 .columns = {{"basis", "work"},
                             {"load_balance", "balance", Unit::share},
                             {"lost_ns", "lost", Unit::nanos},
                             {"pattern", "pattern"},
                             {"ranks", "slow ranks"},
                             {"cause", "cause"}}};
  Table series{.name = "imbalance_series",
               .title = "",
               .columns = {{"basis", ""},
                           {"first_iteration", ""},
                           {"last_iteration", ""},
                           {"from_ns", "", Unit::nanos},
                           {"to_ns", "", Unit::nanos},
                           {"load_balance", "", Unit::share},
                           {"slowest_rank", ""}}};
  constexpr std::array patterns{"even", "steady", "moving", "occasional"};
  constexpr std::array causes{"", "more_work", "slower_gpu", "slower_node"};
  for (const Basis basis : {Basis::gpu, Basis::host}) {
    if (!analysis.diagnosis) break;
    const auto& balance = analysis.diagnosis->balance(basis);
    if (!balance) continue;
    const graph::Imbalance& imbalance = balance->imbalance;
    const auto cause = static_cast<std::size_t>(balance->slowness.cause);
    balances.add({name_of(basis), imbalance.load_balance, std::llround(imbalance.lost),
                  patterns[static_cast<std::size_t>(imbalance.pattern)], imbalance.ranks,
                  cause != 0 ? Value(causes[cause]) : Value()});
    const std::vector<Nanos>& bounds = analysis.diagnosis->graph.iterations.bounds;
    for (const graph::Imbalance::Stretch& stretch : imbalance.stretches) {
      series.add({name_of(basis), stretch.first, stretch.last, bounds[stretch.first],
                  bounds[stretch.last + 1], stretch.load_balance, stretch.slowest});
    }
  }
  report.tables.push_back(loop_table(analysis));
  for (Table* table : {&balances, &series}) {
    if (!analysis.diagnosis) {
      *table = undiagnosed(analysis.scope, std::move(*table));
    } else if (balances.rows.empty()) {
      table->measured = false;
      table->why_empty = "no rank's own work is known";
    } else if (table->rows.empty()) {
      table->why_empty = "no iterations were found";
    }
    report.tables.push_back(*table);
  }
}

}  // namespace tcmpi::analyses
