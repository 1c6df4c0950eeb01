// A rank that NCCL's kernels wait for.
#include <fmt/core.h>

#include "findings/finding.hpp"
#include "findings/lost_time.hpp"
#include "tables/units.hpp"

namespace tcmpi::findings {
namespace {

constexpr double worthwhile_share = 0.01;
constexpr double worthwhile_share_when_shared = 0.05;

// A rank is late where it keeps the others waiting this many times as long as any other does.
constexpr Nanos clearly_latest = 2;

/// The waiting that it causes itself, and neither passes on nor owes to a GPU's time slices.
Nanos own_cost(const analyses::Analysis& analysis, Rank rank) {
  Nanos cost = 0;
  for (const graph::Waits::Root& root : analysis.diagnosis->waits.roots) {
    const graph::Kind kind = analysis.diagnosis->graph.activities.kind(root.activity);
    const bool sliced = analysis.efficiencies.share_gpus &&
                        (kind == graph::Kind::nccl || kind == graph::Kind::queue);
    if (root.rank == rank && !sliced) cost += root.cost;
  }
  return cost;
}

}  // namespace

Findings find_late_rank(const analyses::Analysis& analysis) {
  std::pair<Nanos, Rank> latest{0, no_rank};
  Nanos next = 0;
  for (const auto& [rank, time] : analysis.nccl_waits.lateness) {
    next = std::max(next, std::min(time, latest.first));
    latest = std::max(latest, {time, rank});
  }
  const auto [gain, rank] = latest;
  const double share = tables::ratio(gain, analysis.scope.elapsed()).value_or(0);
  const double least =
      analysis.efficiencies.share_gpus ? worthwhile_share_when_shared : worthwhile_share;
  if (share < least || gain < least_gain || gain < clearly_latest * next) return {};
  if (analysis.diagnosis && own_cost(analysis, rank) < gain / 2) return {};
  Finding finding{
      "late_rank",
      {rank},
      gain,
      fmt::format("Rank {} comes late to NCCL's operations, and the others' kernels wait "
                  "for it. Being on time would save up to {} ({} of the run).",
                  rank, time_text(gain), tables::format_share(share)),
      "Shorten what that rank does before the operation, or move some of it behind it.",
      {fmt::format("For {} it is the only rank that has yet to start.", time_text(gain))}};
  add_lost_time(analysis, std::nullopt, finding);
  return {finding};
}

}  // namespace tcmpi::findings
