// Ranks that keep the others waiting.
#include <fmt/core.h>

#include <cmath>

#include "base/text.hpp"
#include "findings/finding.hpp"
#include "tables/units.hpp"

namespace tcmpi::findings {
namespace {

using analyses::Analysis;
using analyses::Diagnosis;
using analyses::Efficiency;
using graph::Basis;
using graph::good_balance;
using tables::format_share;
using Cause = graph::Slowness::Cause;
using Pattern = graph::Imbalance::Pattern;

constexpr double worthwhile_share = 0.01;
// Ranks this close to the slowest, as a share of its lead over the mean, are named with it.
constexpr double as_good_as_slowest = 0.9;

// An imbalance that only the steps show must be this bad, since noise adds up in them. Where ranks
// share a processor, its time slices do too, so a step must also lose more than a few of those.
constexpr double poor_balance_of_steps = 0.8;
constexpr double poor_balance_when_shared = 0.6;
constexpr double some_time_slices = 10e6;
constexpr double worthwhile_share_of_loop = 0.1;

// A rank is late where it keeps the others waiting this many times as long as any other does.
constexpr Nanos clearly_latest = 2;
constexpr double worthwhile_lateness_when_shared = 0.05;

double share_of_run(const Analysis& analysis, Nanos time) {
  return tables::ratio(time, analysis.scope.elapsed()).value_or(0);
}

std::string subject(const tables::RankList& ranks, const std::string& verb) {
  std::string who = name_ranks(ranks) + " " + verb + (ranks.size() == 1 ? "s" : "");
  who.front() = 'R';
  return who;
}

/// Adds where those ranks lose the time. Without a `kind`, in anything.
void add_root_cause(const Analysis& analysis, std::optional<graph::Kind> kind, Finding& finding) {
  if (!analysis.diagnosis) return;
  const graph::Activities& activities = analysis.diagnosis->graph.activities;
  std::map<graph::ActivityId, graph::Waits::Root> sums;
  Nanos all = 0;
  for (const graph::Waits::Root& root : analysis.diagnosis->waits.roots) {
    all += root.cost;
    if (!std::ranges::binary_search(finding.ranks, root.rank) ||
        kind.value_or(activities.kind(root.activity)) != activities.kind(root.activity)) {
      continue;
    }
    sums[root.activity].cost += root.cost;
    sums[root.activity].direct += root.direct;
  }
  const auto chief =
      std::ranges::max_element(sums, {}, [](const auto& sum) { return sum.second.cost; });
  if (chief == sums.end()) return;
  const auto& [id, root] = *chief;
  finding.message += " The time is lost in " + activities[id].in_words() + ".";
  std::string line = fmt::format("That causes {} of waiting, {} of all", time_text(root.cost),
                                 format_share(tables::ratio(root.cost, all).value_or(0)));
  if (root.direct < root.cost - root.cost / 20) {
    line +=
        fmt::format("; {} of it reaches ranks through others", time_text(root.cost - root.direct));
  }
  finding.evidence.push_back(line + ".");
}

const char* advice_for(const Diagnosis::Balance* balance) {
  if (balance != nullptr && balance->imbalance.pattern == Pattern::moving) {
    return "Hand out the work while the job runs, or synchronise less often, so that a rank that "
           "is slow in one step can catch up in the next.";
  }
  switch (balance != nullptr ? balance->slowness.cause : Cause::unknown) {
    case Cause::more_work:
      return "Give that work to the other ranks in equal parts.";
    case Cause::slower_gpu:
      return "Run without that GPU, and check its clocks, temperature and other users.";
    case Cause::slower_node:
      return "Run without that node, and check its clocks, binding and other users.";
    default:
      return "Split that work evenly. If it is even, move the rank to see whether its processor is "
             "slow.";
  }
}

void add_pattern(const Diagnosis::Balance& balance, Finding& finding) {
  const graph::Imbalance& imbalance = balance.imbalance;
  if (imbalance.pattern == Pattern::even || imbalance.iterations == 0) return;
  finding.evidence.push_back(
      fmt::format("Over {} the balance is {}, and {}.", counted(imbalance.iterations, "iteration"),
                  format_share(imbalance.load_balance),
                  imbalance.pattern == Pattern::steady ? "the slowest rank stays the same"
                                                       : "the slowest rank changes"));
}

bool is_shared(const Analysis& analysis, Basis basis) {
  return basis == Basis::gpu ? analysis.efficiencies.share_gpus : analysis.shares_cores;
}

std::optional<Nanos> replayed_gain(const Analysis& analysis, Basis basis) {
  // The replay knows no time slices, and takes waiting for one as part of a call or a kernel.
  if (!analysis.diagnosis || is_shared(analysis, basis) || analysis.diagnosis->is_pinned) return {};
  const auto awaits_gpu = [&](const analyses::HostTime& host) {
    return share_of_run(analysis, host.cuda_blocked.value_or(0)) >= worthwhile_share;
  };
  // Hosts that never seem to wait for their GPUs may do so in ways that are not recorded.
  if (basis == Basis::gpu && std::ranges::none_of(analysis.hosts, awaits_gpu)) return {};
  if (analysis.diagnosis->loads.is_even(basis == Basis::gpu ? Basis::host : Basis::gpu))
    return analysis.diagnosis->balanced_gain;
  graph::Scenario scenario;
  (basis == Basis::gpu ? scenario.balances_gpus : scenario.balances_hosts) = true;
  return analysis.diagnosis->gain(scenario);
}

std::string even_load_would_save(const Analysis& analysis, Basis basis, Nanos gain, bool replayed) {
  const char* const own =
      basis == Basis::gpu ? ", given a GPU for each rank" : ", given a core for each rank";
  return fmt::format("An even load would save {} {} ({} of the run){}.",
                     replayed ? "about" : "up to", time_text(gain),
                     format_share(share_of_run(analysis, gain)),
                     is_shared(analysis, basis) ? own : "");
}

std::optional<Finding> find_in_totals(const Analysis& analysis, Basis basis,
                                      const Efficiency& tree) {
  const auto longest = static_cast<double>(tree.loads.front().busy);
  const Nanos lead = std::llround(longest - tree.mean);
  if (tree.load_balance >= good_balance || share_of_run(analysis, lead) < worthwhile_share)
    return {};
  const std::optional<Nanos> replayed = replayed_gain(analysis, basis);
  // The replay also evens out the noise of each step, which is not these ranks' doing.
  const Nanos gain = std::min(lead, replayed.value_or(lead));
  if (share_of_run(analysis, gain) < worthwhile_share) return std::nullopt;

  std::vector<std::pair<Rank, double>> excess;
  for (const analyses::Load& load : tree.loads) {
    excess.emplace_back(load.rank, static_cast<double>(load.busy) - tree.mean);
  }
  const tables::RankList ranks = graph::nearly_the_largest(excess, as_good_as_slowest);
  const char* work =
      analyses::ranks_in(tree) < tree.loads.size() ? "kernels on one GPU" : "kernels";
  return Finding{"straggler", ranks, gain,
                 fmt::format("{} the job back, with {} of {} against a mean of {}. {}",
                             subject(ranks, "hold"), time_text(longest),
                             basis == Basis::gpu ? work : "host work", time_text(tree.mean),
                             even_load_would_save(analysis, basis, gain, replayed.has_value()))};
}

std::optional<Finding> find_in_steps(const Analysis& analysis, const graph::Imbalance& imbalance) {
  const bool shared = is_shared(analysis, imbalance.basis);
  const double lost_each =
      imbalance.lost / static_cast<double>(std::max<std::int64_t>(1, imbalance.iterations));
  if (imbalance.load_balance >= (shared ? poor_balance_when_shared : poor_balance_of_steps) ||
      (shared && lost_each < some_time_slices) || imbalance.iterations == 0) {
    return std::nullopt;
  }
  const graph::Graph& graph = analysis.diagnosis->graph;
  const Nanos loop = graph.counted(graph.iterations.steady_part().value_or(Interval{}));
  const std::optional<Nanos> replayed = replayed_gain(analysis, imbalance.basis);
  const Nanos gain = replayed.value_or(shared ? std::llround(imbalance.lost) : 0);
  if (share_of_run(analysis, gain) < worthwhile_share || gain < millisecond ||
      tables::ratio(gain, loop) < worthwhile_share_of_loop) {
    return std::nullopt;
  }
  const char* const work = imbalance.basis == Basis::gpu ? "kernels" : "host work";
  return Finding{
      "straggler", imbalance.ranks, gain,
      fmt::format("{} the job back{}, by {} of {} in each iteration. {}",
                  subject(imbalance.ranks, "hold"),
                  imbalance.pattern == Pattern::moving ? " in turn" : "", time_text(lost_each),
                  work, even_load_would_save(analysis, imbalance.basis, gain, !shared))};
}

}  // namespace

Findings find_stragglers(const Analysis& analysis) {
  Findings findings;
  for (const Basis basis : {Basis::gpu, Basis::host}) {
    const auto& tree = basis == Basis::gpu ? analysis.efficiencies.gpu : analysis.efficiencies.host;
    if (!tree) continue;
    const Diagnosis::Balance* balance = nullptr;
    if (analysis.diagnosis) {
      if (const auto& known = analysis.diagnosis->balance(basis)) balance = &*known;
    }
    std::optional<Finding> finding;
    const bool moves = balance != nullptr && balance->imbalance.pattern == Pattern::moving;
    if (moves) finding = find_in_steps(analysis, balance->imbalance);
    if (!finding) finding = find_in_totals(analysis, basis, *tree);
    if (!finding && !moves && balance != nullptr)
      finding = find_in_steps(analysis, balance->imbalance);
    if (!finding) continue;

    // What the loop shows is no evidence where other ranks are slow outside it.
    if (balance != nullptr &&
        std::ranges::find_first_of(finding->ranks, balance->imbalance.ranks) ==
            finding->ranks.end()) {
      balance = nullptr;
    }
    add_root_cause(analysis, kind_of(basis), *finding);
    if (balance != nullptr) {
      add_pattern(*balance, *finding);
      if (!balance->slowness.evidence.empty())
        finding->evidence.push_back(balance->slowness.evidence);
    }
    finding->evidence.push_back(
        fmt::format("The load balance of the whole run is {}.", format_share(tree->load_balance)));
    finding->advice = advice_for(balance);
    findings.push_back(*finding);
  }
  return findings;
}

Findings find_late_rank(const Analysis& analysis) {
  std::pair<Nanos, Rank> latest{0, no_rank};
  Nanos next = 0;
  for (const auto& [rank, time] : analysis.nccl_waits.lateness) {
    next = std::max(next, std::min(time, latest.first));
    latest = std::max(latest, {time, rank});
  }
  const auto [gain, rank] = latest;
  const double share = share_of_run(analysis, gain);
  const double least =
      analysis.efficiencies.share_gpus ? worthwhile_lateness_when_shared : worthwhile_share;
  if (share < least || gain < clearly_latest * next) return {};
  if (analysis.diagnosis) {
    // It may only pass on the delay of another.
    Nanos own = 0;
    for (const graph::Waits::Root& root : analysis.diagnosis->waits.roots) {
      if (root.rank == latest.second) own += root.cost;
    }
    if (own < gain / 2) return {};
  }
  Finding finding{
      "late_rank",
      {rank},
      gain,
      fmt::format("Rank {} comes late to NCCL's operations, and the others' kernels wait "
                  "for it. Being on time would save up to {} ({} of the run).",
                  rank, time_text(gain), format_share(share)),
      "Shorten what that rank does before the operation, or move some of it behind it.",
      {fmt::format("For {} it is the only rank that has yet to start.", time_text(gain))}};
  add_root_cause(analysis, std::nullopt, finding);
  return {finding};
}

}  // namespace tcmpi::findings
