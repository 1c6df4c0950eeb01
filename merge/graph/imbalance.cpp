#include "graph/imbalance.hpp"

namespace tcmpi::graph {
namespace {

constexpr std::int32_t most_stretches = 100;

// It is steady where one rank's lead over the whole run is this share of the steps' leads.
constexpr double steady_share = 0.6;
constexpr double as_slow = 0.9;
constexpr double as_often_slow = 0.5;

struct Sums {
  explicit Sums(const std::vector<Rank>& ranks) {
    for (const Rank rank : ranks) excess.emplace_back(rank, 0);
    leads = excess;
  }

  void add(std::span<const Nanos> loads, double step_mean) {
    const auto slowest = std::max_element(loads.begin(), loads.end());
    mean += step_mean;
    largest += static_cast<double>(*slowest);
    leads[slowest - loads.begin()].second += static_cast<double>(*slowest) - step_mean;
    for (std::size_t at = 0; at < loads.size(); ++at) {
      excess[at].second += static_cast<double>(loads[at]) - step_mean;
    }
  }

  [[nodiscard]] std::pair<Rank, double> slowest() const {
    return *std::ranges::max_element(excess, {}, &std::pair<Rank, double>::second);
  }

  double mean = 0;
  double largest = 0;
  std::vector<std::pair<Rank, double>> excess;  ///< over the mean, in all steps
  std::vector<std::pair<Rank, double>> leads;   ///< in those where it is the slowest
};

}  // namespace

std::vector<int> nearly_the_largest(const std::vector<std::pair<Rank, double>>& excess,
                                    double share) {
  double largest = 0;
  for (const auto& entry : excess) largest = std::max(largest, entry.second);
  std::vector<int> ranks;
  for (const auto& [rank, amount] : excess) {
    if (amount >= share * largest) ranks.push_back(rank);
  }
  std::ranges::sort(ranks);
  ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
  return ranks;
}

std::optional<Imbalance> measure_imbalance(const Graph& graph, const Loads& loads, Basis basis) {
  const auto [first, end] = graph.iterations.within(graph.scope.window());
  const std::int32_t each = (end - first + most_stretches - 1) / most_stretches;
  Imbalance result;
  result.basis = basis;
  result.iterations = end - first;
  Sums all(loads.ranks());
  Sums stretch = all;
  std::int32_t from = first;
  const auto end_stretch = [&] {
    if (stretch.largest == 0) return;
    result.stretches.push_back({from, std::min(from + each, end) - 1,
                                stretch.mean / stretch.largest, stretch.slowest().first});
    stretch = Sums(loads.ranks());
  };
  for (std::uint32_t step = 0; step < graph.iteration_of_step.size(); ++step) {
    const std::int32_t iteration = graph.iteration_of_step[step];
    const bool in_loop = iteration >= first && iteration < end;
    if (loads.mean(basis, step) == 0 || (!in_loop && first < end)) continue;
    all.add(loads.of(basis, step), loads.mean(basis, step));
    if (!in_loop) continue;
    if (iteration >= from + each) {
      end_stretch();
      from += (iteration - from) / each * each;
    }
    stretch.add(loads.of(basis, step), loads.mean(basis, step));
  }
  end_stretch();
  if (all.largest == 0) return std::nullopt;

  result.load_balance = all.mean / all.largest;
  result.lost = all.largest - all.mean;
  if (result.load_balance >= good_balance) return result;
  const bool steady = all.slowest().second >= steady_share * result.lost;
  result.pattern = steady ? Imbalance::Pattern::steady : Imbalance::Pattern::moving;
  result.ranks = steady ? nearly_the_largest(all.excess, as_slow)
                        : nearly_the_largest(all.leads, as_often_slow);
  return result;
}

}  // namespace tcmpi::graph
