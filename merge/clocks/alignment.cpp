#include "clocks/alignment.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>

#include "clocks/pair_fit.hpp"
#include "clocks/tick_map.hpp"
#include "parallel/tasks.hpp"

namespace tcmpi::clocks {
namespace {

constexpr double last_resort = 1e15;
constexpr int repair_sweeps = 4;
constexpr double rounding_margin = 3;
/// A repair that bends time more than this would distort durations, so the violation stays.
constexpr double steepest_repair = 0.01;

using Precedences = std::vector<const Precedence*>;
using Partners = std::map<int, Precedences>;

bool is_violated(const Precedence& one, ClockReader& read) {
  return read(one.after_clock, one.after) < read(one.before_clock, one.before);
}

/// Knots add up along a chain of clocks, which would make a long chain's cost grow with its square.
/// The repair and the error bound work on whatever map is left.
TimeMap chained(const TimeMap& own, const TimeMap& partners) {
  constexpr std::size_t fewest_to_cut = 256;
  const std::size_t step =
      partners.knots().size() / std::max(fewest_to_cut, 4 * own.knots().size());
  if (step < 2) return own.then(partners);
  std::vector<Knot> fewer;
  for (std::size_t at = 0; at < partners.knots().size(); at += step) {
    fewer.push_back(partners.knots()[at]);
  }
  fewer.push_back(partners.knots().back());
  return own.then(TimeMap(std::move(fewer), partners.outer_slope()));
}

/// Adds a bound of `offset_of(own time, partner time)` for each precedence that involves `own`.
template <class OffsetOf>
void add_bounds(Corridor& corridor, int own, const Precedences& precedences, Nanos origin,
                OffsetOf offset_of) {
  for (const Precedence* precedence : precedences) {
    const bool sent = precedence->before_clock == own;
    const Nanos time = sent ? precedence->before : precedence->after;
    const Nanos partner_time = sent ? precedence->after : precedence->before;
    (sent ? corridor.ceiling : corridor.floor)
        .push_back({static_cast<double>(time - origin),
                    static_cast<double>(offset_of(time, partner_time))});
  }
}

/// One clock's offset to one partner, in numbers small enough for a double.
struct Link {
  Link(int own, const Clock& clock, const Precedences& precedences)
      : origin(clock.first), length(static_cast<double>(clock.last - clock.first)) {
    const Precedence& any = *precedences.front();
    base = any.before_clock == own ? any.after - any.before : any.before - any.after;
    add_bounds(corridor, own, precedences, origin,
               [&](Nanos time, Nanos partner_time) { return partner_time - time - base; });
  }

  [[nodiscard]] bool goes_both_ways() const {
    return !corridor.ceiling.empty() && !corridor.floor.empty();
  }

  [[nodiscard]] TimeMap to_map(const std::vector<Point>& path) const {
    std::vector<Knot> knots;
    for (const Point& point : path) {
      const Nanos time = origin + std::llround(point.time);
      knots.push_back({time, time + base + std::llround(point.offset)});
    }
    return TimeMap(std::move(knots));
  }

  [[nodiscard]] std::vector<Point> to_path(const TimeMap& map) const {
    std::vector<Point> path;
    const auto add = [&](Nanos time) {
      path.push_back(
          {static_cast<double>(time - origin), static_cast<double>(map(time) - time - base)});
    };
    add(map.knots().front().from - second);  // a map is level beyond its knots
    for (const Knot& knot : map.knots()) add(knot.from);
    add(map.knots().back().from + second);
    return path;
  }

  Nanos origin;
  double length;
  Nanos base = 0;
  Corridor corridor;
};

/// The estimate and its bound each take the chain of partners that serves them best: many close
/// neighbours follow the drift well, while a few distant ones add up to less latency.
class Aligner {
 public:
  Aligner(const std::vector<Clock>& clocks, const std::vector<Precedence>& precedences)
      : clocks_(clocks), partners_(clocks.size()), aligned_(align_by_wall_clocks(clocks)) {
    for (const Precedence& precedence : precedences) {
      partners_[precedence.before_clock][precedence.after_clock].push_back(&precedence);
      partners_[precedence.after_clock][precedence.before_clock].push_back(&precedence);
    }
  }

  std::vector<AlignedClock> run() {
    const int count = static_cast<int>(clocks_.size());
    std::vector<bool> settled(count);
    for (int root = 0; root < count; ++root) estimate_from(root, settled);
    bool changed = true;
    for (int sweep = 0; changed && sweep < repair_sweeps; ++sweep) {
      changed = false;
      for (int clock = count - 1; clock > 0; --clock) changed |= repair(clock);
    }
    bound_errors();
    return aligned_;
  }

 private:
  struct Step {
    double cost;
    std::function<void(double total_cost)> take;
  };

  template <class Offer>
  [[nodiscard]] auto offers_from(int partner, const std::vector<bool>& settled, Offer step) const {
    std::vector<std::pair<int, std::optional<Step>>> offers;
    for (const auto& entry : partners_[partner]) {
      if (!settled[entry.first]) offers.emplace_back(entry.first, std::nullopt);
    }
    parallel::for_each(offers.size(), [&](std::size_t index) {
      const int clock = offers[index].first;
      const Link link(clock, clocks_[clock], partners_[partner].at(clock));
      if (link.goes_both_ways()) offers[index].second = step(clock, partner, link);
    });
    return offers;
  }

  /// Dijkstra's algorithm. `step(clock, partner, link)` offers to reach `clock` from a settled one.
  template <class Offer>
  void spread(int root, std::vector<bool>& settled, Offer step) {
    std::map<int, double> best;
    std::set<std::pair<double, int>> queue{{0, root}};
    while (!queue.empty()) {
      const auto [cost, partner] = *queue.begin();
      queue.erase(queue.begin());
      if (settled[partner]) continue;
      settled[partner] = true;
      for (const auto& [clock, offer] : offers_from(partner, settled, step)) {
        if (!offer || (best.contains(clock) && best[clock] <= cost + offer->cost)) continue;
        best[clock] = cost + offer->cost;
        offer->take(best[clock]);
        queue.emplace(best[clock], clock);
      }
    }
  }

  void estimate_from(int root, std::vector<bool>& settled) {
    spread(root, settled, [&](int clock, int partner, const Link& link) -> std::optional<Step> {
      const PairFit fit = fit_pair(link.corridor, 0, link.length);
      return Step{fit.play.value_or(last_resort), [=, this, map = link.to_map(fit.path)](double) {
                    aligned_[clock].to_reference = chained(map, aligned_[partner].to_reference);
                  }};
    });
  }

  void bound_errors() {
    aligned_[0].error = clocks_[0].reading_error;
    std::vector<bool> settled(clocks_.size());
    spread(0, settled, [&](int clock, int partner, const Link& link) -> std::optional<Step> {
      const TimeMap map =
          aligned_[clock].to_reference.then(aligned_[partner].to_reference.inverse());
      const auto error = error_bound(link.corridor, link.to_path(map), 0, link.length);
      if (!error) return std::nullopt;
      // A misread time loosens the bounds that it gives, and then it is itself off.
      const auto misread =
          static_cast<double>(clocks_[clock].reading_error + clocks_[partner].reading_error);
      return Step{*error + misread + rounding_margin, [=, this](double total) {
                    aligned_[clock].error = std::llround(total) + clocks_[clock].reading_error +
                                            clocks_[0].reading_error;
                  }};
    });
  }

  /// The chains leave some pairs of clocks out. This bends one clock just enough to respect those.
  bool repair(int clock) {
    AlignedClock& own = aligned_[clock];
    const Nanos origin = clocks_[clock].first;
    Corridor slack;
    for (const auto& partner : partners_[clock]) {
      add_bounds(slack, clock, partner.second, origin, [&](Nanos time, Nanos partner_time) {
        return aligned_[partner.first].to_reference(partner_time) - own.to_reference(time);
      });
    }
    double worst = 0;
    double first = 0;
    double last = 0;
    for (const auto* side : {&slack.ceiling, &slack.floor}) {
      for (const Point& point : *side) {
        worst = std::max(worst, side == &slack.floor ? point.offset : -point.offset);
        first = std::min(first, point.time);
        last = std::max(last, point.time);
      }
    }
    if (worst == 0) return false;

    slack.sort();
    const double run_up = 2 * (worst + rounding_margin) / steepest_repair;
    const auto path = taut_path(slack, rounding_margin, {first - run_up, 0}, {last + run_up, 0});
    std::vector<Knot> knots;
    for (std::size_t index = 0; index < path.size(); ++index) {
      const Point& point = path[index];
      const Point& before = path[index > 0 ? index - 1 : 0];
      if (std::abs(point.offset - before.offset) > steepest_repair * (point.time - before.time)) {
        return false;
      }
      const Nanos time = own.to_reference(origin + std::llround(point.time));
      knots.push_back({time, time + std::llround(point.offset)});
    }
    own.to_reference = own.to_reference.then(TimeMap(std::move(knots)));
    return true;
  }

  const std::vector<Clock>& clocks_;
  std::vector<Partners> partners_;
  std::vector<AlignedClock> aligned_;
};

}  // namespace

std::vector<AlignedClock> align_by_wall_clocks(const std::vector<Clock>& clocks) {
  std::vector<AlignedClock> aligned;
  aligned.reserve(clocks.size());
  for (const Clock& clock : clocks) {
    // A node without a date thinks that it is 1970, and no timeline is that long.
    const Nanos start = clocks.front().first;
    const Knot knot{clock.first,
                    std::clamp(clock.first + clock.wall_offset - clocks.front().wall_offset,
                               start - longest_run, start + longest_run)};
    aligned.push_back({TimeMap({knot}), std::nullopt});
  }
  return aligned;
}

std::vector<AlignedClock> align(const std::vector<Clock>& clocks,
                                const std::vector<Precedence>& precedences) {
  return Aligner(clocks, precedences).run();
}

std::vector<Precedence> find_violations(const std::vector<AlignedClock>& aligned,
                                        const std::vector<Precedence>& precedences) {
  ClockReader read(aligned);
  std::vector<Precedence> violated;
  for (const Precedence& one : precedences) {
    if (is_violated(one, read)) violated.push_back(one);
  }
  return violated;
}

std::int64_t count_violations(const std::vector<AlignedClock>& aligned,
                              const std::vector<Precedence>& precedences) {
  ClockReader read(aligned);
  return std::count_if(precedences.begin(), precedences.end(),
                       [&](const Precedence& one) { return is_violated(one, read); });
}

}  // namespace tcmpi::clocks
