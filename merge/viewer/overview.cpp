#include "viewer/overview.hpp"

#include <queue>

#include "base/error.hpp"
#include "lanes/page_format.hpp"
#include "viewer/json_text.hpp"

namespace tcmpi::viewer {
namespace {

using lanes::PageRef;

constexpr std::size_t bytes_before_page = 12;
// The page opens an example with its neighbours in sight, and some time on either side.
constexpr Rank neighbours = 8;
constexpr double lengths_around_example = 4;

std::size_t cost_of(const std::vector<PageRef>& pages) {
  std::size_t cost = 0;
  for (const PageRef& page : pages) cost += page.size + bytes_before_page;
  return cost;
}

std::size_t cost_of(const RankLanes& rank) { return cost_of(rank.roots) + size_in_page(rank.json); }

class Chooser {
 public:
  Chooser(const Derived& derived, const DerivedFile& file, std::size_t budget)
      : derived_(derived), file_(file), left_(budget) {
    for (const RankLanes& rank : derived.ranks) {
      for (const PageRef& root : rank.roots) run_end_ = std::max(run_end_, root.time.end);
    }
  }

  Overview choose() {
    for (const RankLanes* rank : choose_ranks()) {
      overview_.ranks.push_back(rank->json);
      left_ -= cost_of(*rank);
      take(rank->rank, rank->roots);
    }
    while (!open_.empty()) {
      const Opening next = open_.top();
      open_.pop();
      if (cost_of(next.children) > left_) {
        overview_.is_whole = false;
        break;
      }
      left_ -= cost_of(next.children);
      take(next.rank, next.children);
    }
    return std::move(overview_);
  }

 private:
  /// The children of a page come all together or not at all.
  struct Opening {
    double urgency;
    Rank rank;
    std::vector<PageRef> children;

    bool operator<(const Opening& other) const { return urgency < other.urgency; }
  };

  [[nodiscard]] bool is_near_example(Rank rank) const {
    return rank == no_rank || std::ranges::any_of(derived_.examples, [&](const auto& example) {
             return std::abs(rank - example.rank) <= neighbours;
           });
  }

  /// All, or else those at the examples and of the rest every so many.
  std::vector<const RankLanes*> choose_ranks() {
    const std::size_t budget = left_ - left_ / 4;
    for (std::size_t stride = 1;; stride += 1 + stride / 2) {
      const bool is_last_try = stride > derived_.ranks.size();
      std::vector<const RankLanes*> chosen;
      std::size_t cost = 0;
      for (const RankLanes& rank : derived_.ranks) {
        if (!is_near_example(rank.rank) && rank.rank % stride != 0) continue;
        if (is_last_try && cost + cost_of(rank) > budget) continue;
        cost += cost_of(rank);
        chosen.push_back(&rank);
      }
      if (cost > budget) continue;
      overview_.is_whole = chosen.size() == derived_.ranks.size();
      return chosen;
    }
  }

  /// How coarse the page's bins are in the view that shows them largest.
  [[nodiscard]] double urgency_of(Rank rank, const PageRef& page) const {
    const double bin = std::ldexp(1.0, page.shift);
    double urgency = bin / static_cast<double>(run_end_ + 1);
    for (const analyses::Example& example : derived_.examples) {
      if (rank != no_rank && std::abs(rank - example.rank) > neighbours) continue;
      const auto length = static_cast<double>(example.time.length() + 1);
      const double distance = static_cast<double>(
          std::max(page.time.start - example.time.end, example.time.start - page.time.end));
      if (distance < lengths_around_example * length) urgency = std::max(urgency, bin / length);
      const auto holds = [&](Nanos time) {
        return page.time.start <= time && time <= page.time.end;
      };
      if (rank == example.rank && (holds(example.time.start) || holds(example.time.end))) {
        return HUGE_VAL;
      }
    }
    return urgency;
  }

  void take(Rank rank, const std::vector<PageRef>& refs) {
    for (const PageRef& ref : refs) {
      const std::optional<std::string> page = file_.page(ref.address, ref.size);
      if (!page) throw Error("the timeline was changed while report.html was made from it");
      lanes::put_with_place(overview_.pages, ref, *page);
      if (ref.shift >= 0) open_.push({urgency_of(rank, ref), rank, lanes::children_of(*page)});
    }
  }

  const Derived& derived_;
  const DerivedFile& file_;
  std::size_t left_;
  Nanos run_end_ = 0;
  std::priority_queue<Opening> open_;
  Overview overview_;
};

}  // namespace

Overview choose_overview(const Derived& derived, const DerivedFile& file, std::size_t budget) {
  return Chooser(derived, file, budget).choose();
}

}  // namespace tcmpi::viewer
