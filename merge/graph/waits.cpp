#include "graph/waits.hpp"

#include <cmath>
#include <numeric>

#include "graph/delay.hpp"

namespace tcmpi::graph {
namespace {

// Noise alone lets each rank wait for each other one. Beyond so many sums, only those for the worst
// causes are kept apart.
constexpr std::size_t most_sums = 20'000;
constexpr std::size_t worst_causes = 4;

// The search for causes goes back over this many nodes for each node of the graph, so that it takes
// linear time. Each wait has its share of that.
constexpr double search_per_node = 4;
constexpr double search_in_any_run = 1e7;
constexpr double least_search = 16;

/// The few largest of the root causes of something.
class MainRoots {
 public:
  struct Entry {
    std::uint32_t root = 0;
    float amount = 0;
  };

  void add(std::uint32_t root, float amount) {
    Entry* smallest = entries_.data();
    for (Entry& entry : entries_) {
      if (entry.root == root && entry.amount > 0) {
        entry.amount += amount;
        return;
      }
      if (entry.amount < smallest->amount) smallest = &entry;
    }
    if (amount > smallest->amount) *smallest = {root, amount};
  }

  [[nodiscard]] const auto& entries() const { return entries_; }
  [[nodiscard]] std::uint32_t largest() const {
    return std::ranges::max_element(entries_, {}, &Entry::amount)->root;
  }
  [[nodiscard]] double total() const {
    double sum = 0;
    for (const Entry& entry : entries_) sum += entry.amount;
    return sum;
  }

 private:
  std::array<Entry, 4> entries_{};
};

/// Takes the waits in the order of the graph, so that those behind each are explained before it.
class Tracer {
 public:
  Tracer(const Graph& graph, const std::vector<NodeId>& waits)
      : graph_(graph), waits_(waits), delay_(graph) {
    passed_on_.reserve(waits.size());
  }

  /// Shares out the cost of the next wait, to the nanosecond. `booked` says whether it counts.
  const MainRoots& trace(const Node& waiter, Nanos cost, std::size_t search, bool booked) {
    delay_.explain(waiter, search);
    find_weights(graph_.nodes[graph_.cause_of(waiter)].rank);
    double total = 0;
    for (const Weight& weight : weights_) total += weight.amount;
    MainRoots main;
    double sum = 0;
    Nanos given = 0;
    for (const Weight& weight : weights_) {
      sum += weight.amount;
      const Nanos until =
          &weight == &weights_.back()
              ? cost
              : std::min(cost, static_cast<Nanos>(sum / total * static_cast<double>(cost)));
      const Nanos part = until - std::exchange(given, until);
      main.add(weight.root,
               static_cast<float>(weight.amount / total * static_cast<double>(cost + 1)));
      if (!booked) continue;
      Waits::Root& root = roots_.entry_at(weight.root).second;
      root.cost += part;
      if (weight.is_direct) root.direct += part;
    }
    return passed_on_.emplace_back(main);
  }

  [[nodiscard]] Waits::Root root(std::uint32_t id) const {
    const auto& [key, costs] = roots_.entry_at(id);
    return {key.first, key.second, costs.cost, costs.direct};
  }
  [[nodiscard]] std::size_t roots() const { return roots_.size(); }

 private:
  struct Weight {
    std::uint32_t root;
    double amount;
    bool is_direct;
  };

  /// Most are recent.
  [[nodiscard]] const MainRoots& roots_of(NodeId wait) const {
    const auto end = waits_.begin() + std::ssize(passed_on_);
    std::ptrdiff_t back = 16;
    while (back < std::ssize(passed_on_) && end[-back] > wait) back *= 8;
    const auto first = end - std::min(back, std::ssize(passed_on_));
    return passed_on_[std::lower_bound(first, end, wait) - waits_.begin()];
  }

  void find_weights(Rank late) {
    weights_.clear();
    const auto add_own = [&](ActivityId activity, double amount) {
      weights_.push_back(
          {static_cast<std::uint32_t>(roots_.position_of({late, activity})), amount, true});
    };
    double net = 0;
    double longer = 0;
    for (const auto& [activity, excess] : delay_.excess().entries()) {
      net += static_cast<double>(excess);
      longer += static_cast<double>(std::max<Nanos>(0, excess));
    }
    // Time that the other rank spent under another name is no delay.
    const double scale = net > 0 ? net / longer : (delay_.excess_wait() > 0 ? 0 : 1);
    for (const auto& [activity, excess] : delay_.excess().entries()) {
      if (excess > 0 && scale > 0) add_own(activity, scale * static_cast<double>(excess));
    }
    if (delay_.excess_wait() > 0) {
      double waited = 0;
      for (const auto& wait : delay_.waits()) waited += static_cast<double>(wait.second);
      for (const auto& [node, time] : delay_.waits()) {
        const MainRoots& behind = roots_of(node);
        const double each = static_cast<double>(delay_.excess_wait()) / waited *
                            static_cast<double>(time) / behind.total();
        for (const auto& [root, amount] : behind.entries()) {
          if (amount > 0) weights_.push_back({root, each * amount, false});
        }
      }
    }
    if (weights_.empty()) add_own(delay_.last_activity(), 1);
  }

  const Graph& graph_;
  const std::vector<NodeId>& waits_;
  Delay delay_;
  FlatMap<std::pair<Rank, ActivityId>, Waits::Root> roots_;
  std::vector<MainRoots> passed_on_;
  std::vector<Weight> weights_;
};

/// A rank's threads and streams can wait at once.
std::vector<Nanos> unite_by_rank(const Graph& graph, const std::vector<NodeId>& waits) {
  struct Wait {
    Interval time;
    Rank rank;
  };
  std::vector<Wait> all;
  all.reserve(waits.size());
  for (const NodeId id : waits) {
    const Node& node = graph.nodes[id];
    all.push_back({{graph.begin_of(node), node.ready}, node.rank});
  }
  std::vector<Nanos> totals(graph.tracked.size());
  const auto add_up = [&] {
    std::ranges::fill(totals, 0);
    std::vector<Interval> last(totals.size(), {INT64_MIN, INT64_MIN});
    return std::ranges::all_of(all, [&](const Wait& wait) {
      Interval& before = last[wait.rank];
      if (wait.time.start < before.start) return false;
      totals[wait.rank] += graph.counted({std::max(wait.time.start, before.end), wait.time.end});
      before = {wait.time.start, std::max(before.end, wait.time.end)};
      return true;
    });
  };
  if (!add_up()) {
    std::ranges::sort(all, {}, [](const Wait& wait) { return wait.time.start; });
    add_up();
  }
  return totals;
}

std::vector<bool> find_worst(const std::vector<Nanos>& caused) {
  std::vector<std::size_t> order(caused.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t rank) { return caused[rank]; });
  std::vector<bool> worst(caused.size());
  for (std::size_t at = 0; at < std::min(worst_causes, order.size()); ++at) worst[order[at]] = true;
  return worst;
}

}  // namespace

Waits find_waits(const Graph& graph) {
  Waits result;
  auto& sums = result.sums;
  auto& roots = result.roots;
  const auto cost_of = [&](const Node& node) {
    return graph.counted({graph.begin_of(node), node.ready});
  };
  std::vector<NodeId> waits;
  std::vector<Nanos> caused(graph.tracked.size());
  double total = 1;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    if (!is_wait(node.held_by)) continue;
    waits.push_back(id);
    caused[graph.nodes[graph.cause_of(node)].rank] += cost_of(node);
    total += static_cast<double>(cost_of(node));
  }
  result.by_rank = unite_by_rank(graph, waits);

  const std::vector<bool> worst = find_worst(caused);
  const double search =
      search_per_node * static_cast<double>(graph.nodes.size()) + search_in_any_run;
  Tracer tracer(graph, waits);
  FlatMap<std::tuple<Tie, Rank, Rank>, std::pair<Waits::Sum, MainRoots>> found;
  for (const NodeId id : waits) {
    const Node& node = graph.nodes[id];
    const Nanos cost = cost_of(node);
    const bool booked = graph.scope.has_rank(node.rank) && cost > 0;
    const double nodes = least_search + search * static_cast<double>(cost) / total;
    const MainRoots& main = tracer.trace(node, cost, static_cast<std::size_t>(nodes), booked);
    if (!booked) continue;
    Rank cause = graph.nodes[graph.cause_of(node)].rank;
    if (found.size() >= most_sums && !worst[cause] &&
        !found.contains({node.held_by, node.rank, cause})) {
      cause = no_rank;
    }
    auto& [sum, its_roots] = found[{node.held_by, node.rank, cause}];
    sum = {node.held_by, node.rank, cause, sum.total + cost, sum.count + 1};
    for (const auto& [root, amount] : main.entries()) its_roots.add(root, amount);
  }

  for (const auto& entry : found) {
    sums.push_back(entry.second.first);
    sums.back().root = tracer.root(entry.second.second.largest());
  }
  for (std::uint32_t root = 0; root < tracer.roots(); ++root) {
    if (tracer.root(root).cost > 0) roots.push_back(tracer.root(root));
  }
  std::ranges::stable_sort(sums, std::greater(), &Waits::Sum::total);
  std::ranges::stable_sort(roots, std::greater(), &Waits::Root::cost);
  return result;
}

const char* pattern_name(Tie wait) {
  constexpr std::array names{"late_sender",  "late_receiver",     "collective",    "late_broadcast",
                             "early_reduce", "late_contribution", "late_progress", "nccl"};
  return names.at(static_cast<std::size_t>(wait));
}

}  // namespace tcmpi::graph
