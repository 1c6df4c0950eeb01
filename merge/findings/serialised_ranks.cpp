// Ranks with even loads that work one after another.
#include <fmt/core.h>

#include <cmath>

#include "findings/finding.hpp"
#include "findings/lost_time.hpp"

namespace tcmpi::findings {

Findings find_serialised_ranks(const Case& run) {
  const analyses::Efficiencies& trees = run.analysis.efficiencies;
  // A rank that waits for its core looks the same, and a host that waits for its GPU does too.
  if (!trees.host || trees.gpu || run.analysis.shares_cores || run.diagnosis.is_pinned) return {};
  const Nanos elapsed = run.scope.elapsed();
  const Nanos work = std::llround(trees.host->mean);
  const Nanos explained =
      run.diagnosis.network_gain.value_or(0) + run.diagnosis.balanced_gain.value_or(0);
  tables::RankList ranks;
  Nanos waited = 0;
  for (const Rank rank : run.diagnosis.loads.ranks()) {
    waited += run.diagnosis.waits.by_rank[rank] / std::ssize(run.diagnosis.loads.ranks());
    ranks.push_back(rank);
  }
  if (ranks.size() < run.graph.tracked.size()) return {};
  // At best all ranks do at once what they now do in turn.
  const Nanos gain =
      std::min({waited, elapsed - explained - work,
                (std::ssize(ranks) - 1) * std::min(work, elapsed / std::ssize(ranks))});
  if (!run.is_worthwhile(gain) || tables::ratio(gain, elapsed) <= acceptable_loss) {
    return {};
  }
  Finding finding{"serialised_ranks",
                  ranks,
                  gain,
                  fmt::format("The ranks take turns, each waiting for another's result. Working at "
                              "the same time {}.",
                              run.would_save(gain)),
                  "Send what the next rank needs before the rest of the work, or cut the work into "
                  "pieces that follow each other through the ranks.",
                  {fmt::format("On average a rank works for {} and waits for {}.", time_text(work),
                               time_text(waited))}};
  add_lost_time(run.analysis, std::nullopt, finding);
  return {finding};
}

}  // namespace tcmpi::findings
