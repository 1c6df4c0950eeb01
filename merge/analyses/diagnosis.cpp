#include "analyses/diagnosis.hpp"

#include <fmt/core.h>

#include <climits>

#include "analyses/event_names.hpp"
#include "base/error.hpp"
#include "parallel/tasks.hpp"
#include "tables/units.hpp"

namespace tcmpi::analyses {
namespace {

constexpr double most_uncertain_share = 0.25;
constexpr double most_unmatched_share = 0.05;
constexpr double most_between_polls = 0.1;

std::optional<Diagnosis::Balance> judge_balance(const Diagnosis& diagnosis, graph::Basis basis) {
  const auto imbalance = measure_imbalance(diagnosis.graph, diagnosis.loads, basis);
  if (!imbalance) return std::nullopt;
  if (imbalance->pattern != graph::Imbalance::Pattern::steady) return {{*imbalance, {}}};
  return {
      {*imbalance, explain_slowness(diagnosis.graph, diagnosis.loads, basis, imbalance->ranks)}};
}

}  // namespace

Diagnosis::Diagnosis(graph::Graph built) : graph(std::move(built)) {
  parallel::side_by_side({[&] { waits = graph::find_waits(graph); }, [&] { weigh_and_replay(); }});
}

void Diagnosis::weigh_and_replay() {
  parallel::side_by_side(
      {[&] { loads = graph::Loads(graph); }, [&] { path = graph::find_critical_path(graph); }});
  const double uncertain = tables::ratio(path.uncertain, graph.scope.elapsed()).value_or(0);
  if (uncertain > most_uncertain_share) {
    doubt = fmt::format("{} of the critical path may be waits that were not recorded",
                        tables::format_share(uncertain));
  }
  is_pinned = std::ranges::any_of(loads.ranks(), [&](Rank rank) {
    return hides_waits(rank) ||
           tables::ratio(graph.between_polls[rank], graph.scope.elapsed()) > most_between_polls;
  });
  graph::Scenario balanced;
  balanced.balances_hosts = balanced.balances_gpus = true;
  graph::Scenario instant;
  instant.make_network_instant(graph);
  parallel::side_by_side({[&] { balanced_gain = gain(balanced); },
                          [&] { network_gain = gain(instant); },
                          [&] { host_balance = judge_balance(*this, graph::Basis::host); },
                          [&] { gpu_balance = judge_balance(*this, graph::Basis::gpu); }});
}

bool Diagnosis::hides_waits(Rank rank) const {
  return tables::ratio(loads.unmatched(rank), graph.scope.elapsed()) > most_unmatched_share;
}

std::optional<Nanos> Diagnosis::gain(graph::Scenario scenario) const {
  if (doubt) return std::nullopt;
  return replay_gain(graph, loads, std::move(scenario));
}

std::unique_ptr<Diagnosis> diagnose(const Scope& scope, const std::vector<WhatIf>& what_ifs) {
  std::vector<timeline::StringSet> ranges;
  for (const WhatIf& what_if : what_ifs) {
    if (what_if.target != WhatIf::Target::range) continue;
    ranges.emplace_back(scope.timeline().strings,
                        [&](const std::string& name) { return range_matches(what_if.name, name); });
  }
  if (constexpr std::size_t most = sizeof(graph::RangeSet) * CHAR_BIT; ranges.size() > most) {
    throw Error(fmt::format("--what-if takes at most {} ranges", most), Error::usage);
  }
  graph::Graph graph = graph::build_graph(scope, ranges);
  return graph.nodes.empty() ? nullptr : std::make_unique<Diagnosis>(std::move(graph));
}

std::string why_no_diagnosis(const Scope& scope) {
  if (scope.has_summaries()) return "the totals of --summary do not give it";
  if (scope.elapsed() == 0) return "no time was recorded";
  return "the run has over a billion events";
}

tables::Table undiagnosed(const Scope& scope, tables::Table table) {
  table.measured = false;
  table.why_empty = why_no_diagnosis(scope);
  table.title.clear();
  return table;
}

}  // namespace tcmpi::analyses
