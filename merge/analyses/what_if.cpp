// The table of predictions.
#include <fmt/core.h>

#include <cmath>
#include <cstdlib>

#include "analyses/analysis.hpp"
#include "analyses/event_names.hpp"
#include "base/error.hpp"
#include "parallel/tasks.hpp"
#include "tables/units.hpp"

namespace tcmpi::analyses {
namespace {

using graph::Kind;
using graph::Scenario;
using tables::Unit;
using Target = WhatIf::Target;

constexpr double least_times_faster = 0.001;
constexpr std::size_t names_to_offer = 5;

constexpr std::array<std::pair<std::string_view, Target>, 4> named_targets{
    {{"kernel", Target::kernel},
     {"range", Target::range},
     {"copy", Target::copy},
     {"call", Target::call}}};

bool is_of(Target target, const graph::Activity& activity) {
  const std::string_view kind = activity.kind_name();
  if (target == Target::range) return !activity.range.empty();
  if (target == Target::kernel) return kind == "kernel" || activity.kind == Kind::nccl;
  if (target == Target::copy) return kind == "copy";
  return !activity.name.empty() &&
         (activity.kind == Kind::mpi || activity.kind == Kind::mpi_other ||
          activity.kind == Kind::cuda_call);
}

[[noreturn]] void refuse_name(const Diagnosis& diagnosis, const WhatIf& what_if) {
  std::map<std::string, Nanos> times;
  for (graph::ActivityId id = 0; id < diagnosis.graph.activities.size(); ++id) {
    const graph::Activity& activity = diagnosis.graph.activities[id];
    if (!is_of(what_if.target, activity)) continue;
    const bool is_range = what_if.target == Target::range;
    times[brief_name(is_range ? activity.range : without_signature(activity.name))] +=
        diagnosis.loads.total(id);
  }
  std::vector<std::pair<std::string, Nanos>> longest(times.begin(), times.end());
  std::ranges::stable_sort(longest, std::greater(), &std::pair<std::string, Nanos>::second);
  std::string offer;
  for (std::size_t at = 0; at < std::min(names_to_offer, longest.size()); ++at) {
    offer += (at == 0 ? "; the longest are '" : ", '") + longest[at].first + "'";
  }
  throw Error(fmt::format("--what-if {}: nothing in the reported time has that name{}",
                          what_if.text, offer),
              Error::usage);
}

/// `range_bit` is the number of the ranges among the what-ifs before it.
void apply(const Diagnosis& diagnosis, const WhatIf& what_if, std::size_t range_bit,
           Scenario& scenario) {
  const graph::Graph& graph = diagnosis.graph;
  const double rest = 1 / what_if.times_faster;
  const auto is_named = [&](const graph::Activity& activity) {
    return is_of(what_if.target, activity) && name_matches(what_if.name, activity.name);
  };
  bool found = true;
  if (what_if.target == Target::balanced) {
    scenario.balances_hosts = scenario.balances_gpus = true;
  } else if (what_if.target == Target::instant_network) {
    scenario.make_network_instant(graph);
  } else if (what_if.target == Target::range) {
    scenario.range_rests.resize(range_bit + 1, 1);
    scenario.range_rests.back() = rest;
    found = std::ranges::any_of(
        graph.nodes, [&](const graph::Node& node) { return (node.ranges >> range_bit & 1) != 0; });
  } else if (what_if.target == Target::copy) {
    Scenario named;
    found = named.scale(graph, 0, is_named);
    for (timeline::RowId row = 0; row < std::ssize(graph.copy_ends); ++row) {
      const graph::NodeId end = graph.copy_ends[row];
      if (end != graph::no_node && named.activity_rests[graph.nodes[end].activity] == 0) {
        scenario.scale_copy(graph, row, rest);
      }
    }
  } else {
    found = scenario.scale(graph, rest, is_named);
  }
  if (!found) refuse_name(diagnosis, what_if);
}

/// The largest error of a clock, where that is much of a usual wait.
std::optional<Nanos> blurring_clock_error(const Analysis& analysis) {
  constexpr Nanos usual_wait_per_error = 5;
  Nanos error = 0;
  for (const timeline::Process& process : analysis.scope.rows<timeline::Process>()) {
    if (process.clock > 0) error = std::max(error, process.clock_error);
  }
  Nanos waited = 0;
  std::int64_t waits = 0;
  for (const graph::Waits::Sum& sum : analysis.diagnosis->waits.sums) {
    waited += sum.total;
    waits += sum.count;
  }
  return waits > 0 && error > waited / waits / usual_wait_per_error ? std::optional(error)
                                                                    : std::nullopt;
}

tables::Value caveat_of(const Analysis& analysis) {
  if (analysis.diagnosis->doubt) return *analysis.diagnosis->doubt;
  if (analysis.diagnosis->is_pinned)
    return "waits in unmatched calls or between polls stay, so the gain may be larger";
  if (analysis.efficiencies.share_gpus) return "ranks share a GPU, which is not modelled";
  if (analysis.shares_cores) return "ranks share a core, which is not modelled";
  if (const std::optional<Nanos> error = blurring_clock_error(analysis)) {
    return "clock errors of up to " + tables::format_time(static_cast<double>(*error)) +
           " blur the waits";
  }
  const auto& tracked = analysis.diagnosis->graph.tracked;
  if (std::ranges::count(tracked, false) > 0) return "ranks without events are left out";
  return tables::Unavailable{};
}

}  // namespace

WhatIf parse_what_if(const std::string& text) {
  if (text == "balanced") return {.target = Target::balanced, .text = text};
  if (text == "instant-network") return {.target = Target::instant_network, .text = text};
  const std::size_t colon = text.find(':');
  const std::size_t equals = text.rfind('=');
  for (const auto& [word, target] : named_targets) {
    if (text.substr(0, colon) != word || equals == text.npos || equals <= colon + 1) continue;
    char* end = nullptr;
    const double times = std::strtod(text.c_str() + equals + 1, &end);
    if (*end == 'x') ++end;
    if (*end != '\0' || std::isnan(times) || times < least_times_faster) {
      throw Error(fmt::format("--what-if {}: after '=' comes how many times faster, such as 2, "
                              "0.5 or inf",
                              text),
                  Error::usage);
    }
    return {target, text.substr(colon + 1, equals - colon - 1), times, text};
  }
  throw Error(fmt::format("--what-if {}: there are balanced, instant-network, kernel:NAME=K, "
                          "range:NAME=K, copy:NAME=K and call:NAME=K",
                          text),
              Error::usage);
}

void add_what_if(const Analysis& analysis, tables::Report& report) {
  tables::Table table{.name = "what_if",
                      .title = "What if",
                      .columns = {{"predicted_ns", "run time", Unit::nanos},
                                  {"gain_ns", "gain", Unit::nanos},
                                  {"speedup", "speed-up"},
                                  {"change", "change"},
                                  {"asked_for", ""},
                                  {"caveat", "caveat"}}};
  if (!analysis.diagnosis) {
    if (!analysis.what_ifs.empty()) {
      throw Error("--what-if cannot be answered: " + why_no_diagnosis(analysis.scope),
                  Error::usage);
    }
    return report.tables.push_back(undiagnosed(analysis.scope, std::move(table)));
  }
  const Diagnosis& diagnosis = *analysis.diagnosis;
  std::vector<std::pair<std::string, Scenario>> asked;
  Scenario together;
  std::size_t range_bit = 0;
  for (const WhatIf& what_if : analysis.what_ifs) {
    apply(diagnosis, what_if, range_bit, asked.emplace_back(what_if.text, Scenario()).second);
    if (analysis.what_ifs.size() > 1) apply(diagnosis, what_if, range_bit, together);
    if (what_if.target == Target::range) ++range_bit;
  }
  if (asked.size() > 1) asked.emplace_back("all of these", std::move(together));

  const Nanos elapsed = analysis.scope.elapsed();
  const auto add = [&](const std::string& change, std::optional<Nanos> gain, bool asked_for) {
    const auto predicted = gain ? std::optional(elapsed - *gain) : std::nullopt;
    table.add({predicted, gain, tables::ratio(elapsed, predicted.value_or(0)), change, asked_for,
               caveat_of(analysis)});
  };
  std::vector<std::optional<Nanos>> gains(asked.size());
  parallel::for_each(asked.size(), [&](std::size_t at) {
    gains[at] = diagnosis.gain(std::move(asked[at].second));
  });
  for (std::size_t at = 0; at < asked.size(); ++at) add(asked[at].first, gains[at], true);
  if (asked.empty()) {
    add("balanced", diagnosis.balanced_gain, false);
    add("instant-network", diagnosis.network_gain, false);
  }
  report.tables.push_back(std::move(table));
}

}  // namespace tcmpi::analyses
