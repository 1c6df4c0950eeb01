// Ranks that keep the others waiting.
#include <fmt/core.h>

#include <cmath>

#include "base/text.hpp"
#include "findings/finding.hpp"
#include "findings/lost_time.hpp"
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

constexpr double near_perfect_balance = 0.96;

// A replay that gains this much of a rank's lead confirms it.
constexpr double nearly_all = 0.95;
// The iterations tell more than the totals where they lose this many times a rank's lead.
constexpr double clearly_more = 1.5;

double share_of_run(const Analysis& analysis, Nanos time) {
  return tables::ratio(time, analysis.scope.elapsed()).value_or(0);
}

std::string subject(const tables::RankList& ranks, const std::string& verb) {
  std::string who = name_ranks(ranks) + " " + verb + (ranks.size() == 1 ? "s" : "");
  who.front() = 'R';
  return who;
}

const char* advice_for(const Diagnosis::Balance* balance) {
  if (balance != nullptr && balance->imbalance.pattern == Pattern::moving) {
    return "Hand out the work while the job runs, or synchronise less often, so that a rank that "
           "is slow in one step can catch up in the next.";
  }
  if (balance != nullptr && balance->imbalance.pattern == Pattern::occasional) {
    return "Spread that work over all ranks, or do it on another thread while the loop goes on.";
  }
  switch (balance != nullptr ? balance->slowness.cause : Cause::unknown) {
    case Cause::more_work:
      return "Give that work to the other ranks in equal parts.";
    case Cause::slower_gpu:
      return "Run without that GPU, and check its clocks, temperature and other users.";
    case Cause::slower_node:
      return "Run without that node. If the same ranks are slow on another, they have more work.";
    default:
      return "Split that work evenly. If it is even, move the rank to see whether its processor is "
             "slow.";
  }
}

void add_pattern(const graph::Imbalance& imbalance, Finding& finding) {
  if (imbalance.pattern == Pattern::even || imbalance.iterations == 0) return;
  std::string course = imbalance.pattern == Pattern::steady ? "the same ranks are slow in them"
                                                            : "the slowest rank changes";
  if (imbalance.pattern == Pattern::occasional) {
    course = fmt::format("most is lost in {} of them, above all in number {} from 0",
                         imbalance.bad_iterations, imbalance.worst_iteration);
  }
  finding.evidence.push_back(fmt::format("Over {} the balance is {}, and {}.",
                                         counted(imbalance.iterations, "iteration"),
                                         format_share(imbalance.load_balance), course));
}

/// Whether the balance is poor only since a few ranks have little to do, as a dispatcher has.
bool only_a_few_idle(const Efficiency& tree) {
  const std::size_t most = tree.loads.size() - tree.loads.size() / 4;
  double sum = 0;
  for (std::size_t at = 0; at < most; ++at) sum += static_cast<double>(tree.loads[at].busy);
  return tree.load_balance < good_balance &&
         sum / static_cast<double>(most) >=
             near_perfect_balance * static_cast<double>(tree.loads.front().busy);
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
  const Nanos gain =
      tables::ratio(replayed.value_or(lead), lead) >= nearly_all ? lead : replayed.value_or(lead);
  if (share_of_run(analysis, gain) < worthwhile_share || gain < least_gain) return std::nullopt;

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
  const bool sliced = shared || analysis.efficiencies.share_gpus;
  const double lost_each =
      imbalance.lost / static_cast<double>(std::max<std::int64_t>(1, imbalance.iterations));
  if (imbalance.load_balance >= (sliced ? poor_balance_when_shared : poor_balance_of_steps) ||
      (sliced && lost_each < some_time_slices) || imbalance.iterations == 0) {
    return std::nullopt;
  }
  const graph::Graph& graph = analysis.diagnosis->graph;
  const Nanos loop = graph.counted(graph.iterations.steady_part().value_or(Interval{}));
  const std::optional<Nanos> replayed = replayed_gain(analysis, imbalance.basis);
  const Nanos gain = replayed.value_or(shared ? std::llround(imbalance.lost) : 0);
  if (share_of_run(analysis, gain) < worthwhile_share || gain < least_gain ||
      tables::ratio(std::min<Nanos>(gain, std::llround(imbalance.lost - imbalance.lost_in_first)),
                    loop) < worthwhile_share_of_loop) {
    return std::nullopt;
  }
  const char* const work = imbalance.basis == Basis::gpu ? "kernels" : "host work";
  return Finding{
      "straggler", imbalance.ranks, gain,
      fmt::format("{} the job back{}, by {} of {} in the mean iteration. {}",
                  subject(imbalance.ranks, "hold"),
                  imbalance.pattern == Pattern::moving ? " in turn" : "", time_text(lost_each),
                  work, even_load_would_save(analysis, imbalance.basis, gain, !shared))};
}

}  // namespace

Findings find_stragglers(const Analysis& analysis) {
  Findings findings;
  for (const Basis basis : {Basis::gpu, Basis::host}) {
    const auto& tree = basis == Basis::gpu ? analysis.efficiencies.gpu : analysis.efficiencies.host;
    if (!tree || only_a_few_idle(*tree)) continue;
    const Diagnosis::Balance* balance = nullptr;
    if (analysis.diagnosis) {
      if (const auto& known = analysis.diagnosis->balance(basis)) balance = &*known;
    }
    std::optional<Finding> finding;
    const double lead = static_cast<double>(tree->loads.front().busy) - tree->mean;
    const bool moves = balance != nullptr && balance->imbalance.lost > clearly_more * lead;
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
    add_lost_time(analysis, kind_of(basis), *finding);
    if (balance != nullptr) {
      add_pattern(balance->imbalance, *finding);
      if (!balance->slowness.evidence.empty())
        finding->evidence.push_back(balance->slowness.evidence);
    }
    if (finding->evidence.empty()) {
      finding->evidence.push_back(
          fmt::format("The load balance is {}.", format_share(tree->load_balance)));
    }
    finding->advice = advice_for(balance);
    findings.push_back(*finding);
  }
  return findings;
}

}  // namespace tcmpi::findings
