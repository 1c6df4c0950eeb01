#include "findings/finding.hpp"

#include <fmt/core.h>

#include <numeric>

#include "tables/units.hpp"

namespace tcmpi::findings {
namespace {

// A finding must gain both.
constexpr double least_share_of_busy_time = 0.1;
constexpr double least_share_of_run = 0.01;

// A first iteration that takes this many times as long as the others is a warm-up.
constexpr Nanos warm_up_per_usual = 2;

constexpr std::size_t most_evidence = 3;
// Ranks and activities with less than this share of the largest are not named.
constexpr double notable_share = 0.1;

/// The iterations where they hold most of the kernels' time, else from the first to the last
/// kernel.
Interval find_busy_time(const graph::Graph& graph) {
  const Interval window = graph.scope.window();
  const std::vector<Nanos>& bounds = graph.iterations.bounds;
  auto [first, end] = graph.iterations.within(window);
  if (first == 0 && end > 1 &&
      (bounds[1] - bounds[0]) / warm_up_per_usual > (bounds[end] - bounds[1]) / (end - 1)) {
    first = 1;
  }
  const Interval loop = first < end ? Interval{bounds[first], bounds[end]} : Interval{};
  Interval all{INT64_MAX, INT64_MIN};
  Nanos inside = 0;
  Nanos outside = 0;
  for (const graph::NodeId id : graph.kernel_ends) {
    if (id == graph::no_node) continue;
    const graph::Node& node = graph.nodes[id];
    all = {std::min(all.start, node.ready), std::max(all.end, node.time)};
    const std::int32_t iteration = graph.iteration_of_step[node.step];
    const bool in_loop = iteration >= 0 && first < end;
    (in_loop ? inside : outside) += node.own().length();
  }
  if (inside + outside == 0) return window;
  return (inside > outside ? loop : all).within(window);
}

}  // namespace

Case::Case(const analyses::Analysis& measured)
    : analysis(measured),
      scope(analysis.scope),
      diagnosis(*analysis.diagnosis),
      graph(diagnosis.graph),
      busy(find_busy_time(graph)),
      share_gpus(analysis.efficiencies.share_gpus) {
  std::vector<Nanos> until(graph.tracked.size(), busy.start);
  std::vector<Nanos> covered(graph.tracked.size());
  for_each<timeline::Kernel>([&](auto, const timeline::Kernel& kernel, auto) {
    covered[kernel.rank] += graph.counted(
        {std::max(until[kernel.rank], kernel.start), std::min(end_of(kernel), busy.end)});
    until[kernel.rank] = std::max(until[kernel.rank], end_of(kernel));
  });
  idle = graph.counted(busy) - *std::ranges::max_element(covered);
}

bool Case::is_worthwhile(Nanos gain) const {
  return gain >= least_gain &&
         tables::ratio(gain, graph.counted(busy)) >= least_share_of_busy_time &&
         tables::ratio(gain, scope.elapsed()) >= least_share_of_run;
}

Nanos Case::gain(graph::Scenario scenario) const {
  Nanos most = 0;
  for (const graph::Scenario::Change& change : scenario.changes) {
    const graph::Node& node = graph.nodes[change.node];
    most += node.time - (change.ignores_gpu ? graph.begin_of(node) : node.ready);
  }
  return is_worthwhile(most) ? diagnosis.gain(std::move(scenario)).value_or(0) : 0;
}

std::string Case::would_save(Nanos gain) const {
  return fmt::format("would save about {} ({} of the run)", time_text(gain),
                     tables::format_share(tables::ratio(gain, scope.elapsed()).value_or(0)));
}

void Culprits::add(graph::NodeId node, Nanos time) {
  ++count_;
  total_ += time;
  by_rank_[graph_.nodes[node].rank] += time;
  Sum& sum = by_activity_[graph_.nodes[node].activity];
  ++sum.count;
  sum.time += time;
  const Nanos worth = graph_.worth_as_example(graph_.nodes[node], time);
  if (worth >= sum.example.first) sum.example = {worth, node};
}

std::optional<analyses::Example> Culprits::example() const {
  return example_at(graph_, std::ranges::max_element(by_activity_, {}, &Sum::time)->example.second);
}

tables::RankList Culprits::ranks() const {
  const double least = notable_share * static_cast<double>(most_on_a_rank());
  tables::RankList ranks;
  for (Rank rank = 0; rank < std::ssize(by_rank_); ++rank) {
    if (static_cast<double>(by_rank_[rank]) > least) ranks.push_back(rank);
  }
  return ranks;
}

const graph::Activity& Culprits::chief() const {
  return graph_
      .activities[std::ranges::max_element(by_activity_, {}, &Sum::time) - by_activity_.begin()];
}

tables::TextList Culprits::evidence() const {
  std::vector<graph::ActivityId> order(by_activity_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](auto id) { return by_activity_[id].time; });
  tables::TextList lines;
  for (const graph::ActivityId id : order) {
    const Sum& sum = by_activity_[id];
    if (lines.size() == most_evidence ||
        tables::ratio(sum.time, by_activity_[order.front()].time).value_or(0) < notable_share) {
      break;
    }
    lines.push_back(fmt::format("{} times {}: {}", sum.count, time_text(sum.time / sum.count),
                                graph_.activities[id].in_words()));
  }
  return lines;
}

std::optional<analyses::Example> example_at(const graph::Graph& graph, graph::NodeId id) {
  if (id == graph::no_node) return std::nullopt;
  const graph::Node& node = graph.nodes[id];
  const graph::Activity& activity = graph.activities[node.activity];
  // A call or an NCCL kernel begins with its wait, which is not its node's own time.
  const bool is_event = activity.kind != graph::Kind::host && activity.kind != graph::Kind::queue &&
                        activity.kind != graph::Kind::unrecorded;
  const Nanos start = is_event ? graph.begin_of(graph.nodes[graph.first_of_event(id)]) : node.ready;
  return {{node.rank, {start, node.time}, activity.kind_name()}};
}

std::string time_text(double time) { return tables::format_time(time); }

}  // namespace tcmpi::findings
