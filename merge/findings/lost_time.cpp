#include "findings/lost_time.hpp"

#include <fmt/core.h>

#include "findings/finding.hpp"
#include "tables/units.hpp"

namespace tcmpi::findings {
namespace {

using graph::ActivityId;
using Root = graph::Waits::Root;

// What explains less than this part of the gain, or of the first cause, is not named.
constexpr Nanos notable_part = 4;
constexpr std::size_t most_causes = 3;

std::string cost_text(const Root& root, Nanos all) {
  std::string text = fmt::format("causes {} of waiting, {} of what was found", time_text(root.cost),
                                 tables::format_share(tables::ratio(root.cost, all).value_or(0)));
  if (root.direct < root.cost - root.cost / 20) {
    text +=
        fmt::format("; {} of it reaches ranks through others", time_text(root.cost - root.direct));
  }
  return text + ".";
}

}  // namespace

void add_lost_time(const analyses::Analysis& analysis, std::optional<graph::Kind> kind,
                   Finding& finding) {
  if (!analysis.diagnosis) return;
  const analyses::Diagnosis& diagnosis = *analysis.diagnosis;
  const graph::Activities& activities = diagnosis.graph.activities;
  const auto counts = [&](Rank rank, ActivityId activity) {
    return std::ranges::binary_search(finding.ranks, rank) &&
           kind.value_or(activities.kind(activity)) == activities.kind(activity);
  };
  std::map<ActivityId, Root> sums;
  Nanos all = 0;
  for (const Root& root : diagnosis.waits.roots) {
    all += root.cost;
    if (!counts(root.rank, root.activity)) continue;
    Root& sum = sums[root.activity];
    sum = {root.rank, root.activity, sum.cost + root.cost, sum.direct + root.direct};
  }
  std::vector<Root> causes;
  causes.reserve(sums.size());
  for (const auto& sum : sums) causes.push_back(sum.second);
  std::ranges::stable_sort(causes, std::greater(), &Root::cost);
  if (!causes.empty() && causes[0].cost >= finding.gain / notable_part) {
    finding.message += " The time is lost in " + activities[causes[0].activity].in_words() + ".";
    finding.evidence.push_back("That " + cost_text(causes[0], all));
    for (std::size_t at = 1; at < std::min(most_causes, causes.size()); ++at) {
      if (causes[at].cost < causes[0].cost / notable_part) break;
      finding.evidence.push_back(fmt::format(
          "Also, {} {}", activities[causes[at].activity].in_words(), cost_text(causes[at], all)));
    }
    return;
  }

  // No rank waits for what another does last.
  std::pair<Nanos, ActivityId> most{};
  for (const auto& [key, time] : diagnosis.path.pieces) {
    const Nanos mean =
        diagnosis.loads.total(key.second) / std::max<Nanos>(1, std::ssize(diagnosis.loads.ranks()));
    if (counts(key.first, key.second)) most = std::max(most, {time - mean, key.second});
  }
  if (diagnosis.doubt || most.first < finding.gain / notable_part) return;
  finding.message += " The time is lost in " + activities[most.second].in_words() + ".";
  finding.evidence.push_back(
      fmt::format("On the critical path that takes {} more than its mean.", time_text(most.first)));
}

}  // namespace tcmpi::findings
