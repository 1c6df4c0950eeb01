#include "graph/imbalance.hpp"

namespace tcmpi::graph {
namespace {

constexpr std::int32_t most_stretches = 100;

// A step is compared with those at the same place in the other iterations, of which there are at
// most so many.
constexpr std::size_t most_places = 16;

// It is steady where the ranks that lead at each place over the whole loop have this share of the
// single steps' leads, and occasional where a few of the iterations have most of them.
constexpr double steady_share = 0.6;
constexpr double most_of_the_loss = 0.8;
constexpr std::size_t iterations_per_few = 5;

// As shares of the largest lead.
constexpr double as_slow = 0.9;
constexpr double as_often_slow = 0.5;
constexpr double notable_place = 0.25;

using ByRank = std::vector<std::pair<Rank, double>>;

struct Sums {
  explicit Sums(const std::vector<Rank>& ranks) {
    for (const Rank rank : ranks) excess.emplace_back(rank, 0);
    leads = excess;
  }

  /// Gives the step's largest load less its mean.
  double add(std::span<const Nanos> loads, double step_mean) {
    const auto slowest = std::max_element(loads.begin(), loads.end());
    const double lead = static_cast<double>(*slowest) - step_mean;
    mean += step_mean;
    largest += static_cast<double>(*slowest);
    leads[slowest - loads.begin()].second += lead;
    for (std::size_t at = 0; at < loads.size(); ++at) {
      excess[at].second += static_cast<double>(loads[at]) - step_mean;
    }
    return lead;
  }

  [[nodiscard]] std::pair<Rank, double> slowest() const {
    return *std::ranges::max_element(excess, {}, &ByRank::value_type::second);
  }

  double mean = 0;
  double largest = 0;
  ByRank excess;  ///< over the mean, in all steps
  ByRank leads;   ///< in those where it is the slowest
};

/// The ranks that are always slow, each at its place in the iteration; none if the slow one moves.
std::vector<int> find_steady_ranks(const std::vector<Sums>& places, double lost) {
  double steady = 0;
  double largest = 0;
  for (const Sums& place : places) {
    steady += place.slowest().second;
    largest = std::max(largest, place.slowest().second);
  }
  if (steady < steady_share * lost) return {};
  ByRank slow;
  for (const Sums& place : places) {
    if (place.slowest().second < notable_place * largest) continue;
    for (const int rank : nearly_the_largest(place.excess, as_slow)) slow.emplace_back(rank, 1);
  }
  return nearly_the_largest(slow, 1);
}

/// How many of the worst iterations make up most of the loss.
std::size_t count_worst(std::vector<double> losses, double lost) {
  std::ranges::sort(losses, std::greater());
  std::size_t count = 0;
  for (double sum = 0; count < losses.size() && sum < most_of_the_loss * lost;)
    sum += losses[count++];
  return count;
}

}  // namespace

std::vector<int> nearly_the_largest(const ByRank& excess, double share) {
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
  const std::pair<std::int32_t, std::int32_t> loop = graph.iterations.within(graph.scope.window());
  const std::int32_t first = loop.first;
  const std::int32_t end = loop.second;
  const std::int32_t each = (end - first + most_stretches - 1) / most_stretches;
  Imbalance result;
  result.basis = basis;
  result.iterations = end - first;
  const Sums none(loads.ranks());
  Sums all = none;
  Sums stretch = none;
  std::vector<Sums> places;
  std::vector<double> losses(end - first);
  std::int32_t from = first;
  const auto end_stretch = [&] {
    if (stretch.largest == 0) return;
    result.stretches.push_back({from, std::min(from + each, end) - 1,
                                stretch.mean / stretch.largest, stretch.slowest().first});
    stretch = none;
  };
  std::size_t place = 0;
  for (std::uint32_t step = 0; step < graph.iteration_of_step.size(); ++step) {
    const std::int32_t iteration = graph.iteration_of_step[step];
    const bool in_loop = iteration >= first && iteration < end;
    place =
        in_loop && iteration == graph.iteration_of_step[step - 1] ? (place + 1) % most_places : 0;
    const double mean = loads.mean(basis, step);
    if (mean == 0 || (!in_loop && first < end)) continue;
    const double lost = all.add(loads.of(basis, step), mean);
    if (place >= places.size()) places.resize(place + 1, none);
    places[place].add(loads.of(basis, step), mean);
    if (!in_loop) continue;
    losses[iteration - first] += lost;
    if (iteration >= from + each) {
      end_stretch();
      from += (iteration - from) / each * each;
    }
    stretch.add(loads.of(basis, step), mean);
  }
  end_stretch();
  if (all.largest == 0) return std::nullopt;

  result.load_balance = all.mean / all.largest;
  result.lost = all.largest - all.mean;
  if (result.load_balance >= good_balance) return result;
  result.ranks = find_steady_ranks(places, result.lost);
  result.pattern = result.ranks.empty() ? Imbalance::Pattern::moving : Imbalance::Pattern::steady;
  if (result.ranks.empty()) result.ranks = nearly_the_largest(all.leads, as_often_slow);
  if (losses.empty()) return result;
  if (first == 0) result.lost_in_first = losses.front();
  result.bad_iterations = static_cast<std::int64_t>(count_worst(losses, result.lost));
  result.worst_iteration =
      first + static_cast<std::int32_t>(std::ranges::max_element(losses) - losses.begin());
  if (result.bad_iterations * iterations_per_few <= losses.size()) {
    result.pattern = Imbalance::Pattern::occasional;
  }
  return result;
}

}  // namespace tcmpi::graph
