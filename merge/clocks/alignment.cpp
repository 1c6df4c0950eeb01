#include "clocks/alignment.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "clocks/pair_fit.hpp"

namespace tcmpi::clocks {
namespace {

constexpr Nanos unbounded = INT64_MAX;
constexpr int repair_sweeps = 4;
constexpr double rounding_margin = 2;
/// A repair that bends time more than this would distort durations, so the violation stays.
constexpr double steepest_repair = 0.01;

using Precedences = std::vector<const Precedence*>;
using Partners = std::map<int, Precedences>;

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

class Aligner {
 public:
  Aligner(const std::vector<Clock>& clocks, const std::vector<Precedence>& precedences)
      : clocks_(clocks),
        partners_(clocks.size()),
        aligned_(align_by_wall_clocks(clocks)),
        settled_(clocks.size()) {
    for (const Precedence& precedence : precedences) {
      partners_[precedence.before_clock][precedence.after_clock].push_back(&precedence);
      partners_[precedence.after_clock][precedence.before_clock].push_back(&precedence);
    }
  }

  std::vector<AlignedClock> run() {
    const int count = static_cast<int>(clocks_.size());
    for (int root = 0; root < count; ++root) {
      if (!settled_[root]) spread_from(root);
    }
    bool changed = true;
    for (int sweep = 0; changed && sweep < repair_sweeps; ++sweep) {
      changed = false;
      for (int clock = count - 1; clock > 0; --clock) changed |= repair(clock);
    }
    return aligned_;
  }

 private:
  /// Dijkstra's algorithm, with error bounds as distances.
  void spread_from(int root) {
    std::map<int, Nanos> best{{root, clocks_[root].reading_error}};
    std::set<std::pair<Nanos, int>> queue{{best[root], root}};
    while (!queue.empty()) {
      const auto [error, clock] = *queue.begin();
      queue.erase(queue.begin());
      if (settled_[clock]) continue;
      settled_[clock] = true;
      if (root == 0 && error != unbounded) aligned_[clock].error = error;
      for (const auto& [partner, precedences] : partners_[clock]) {
        const auto link = settled_[partner] ? std::nullopt : fit(partner, precedences);
        if (!link) continue;
        const Nanos total = !link->error || error == unbounded
                                ? unbounded
                                : error + *link->error + clocks_[clock].reading_error +
                                      2 * clocks_[partner].reading_error;
        if (best.contains(partner) && best[partner] <= total) continue;
        best[partner] = total;
        aligned_[partner].to_reference = link->to_reference.then(aligned_[clock].to_reference);
        queue.emplace(total, partner);
      }
    }
  }

  /// Maps `clock` to the one partner of `precedences`, if these go both ways.
  [[nodiscard]] std::optional<AlignedClock> fit(int clock, const Precedences& precedences) const {
    const Precedence& any = *precedences.front();
    const Nanos base = any.before_clock == clock ? any.after - any.before : any.before - any.after;
    const Nanos origin = clocks_[clock].first;
    Corridor corridor;
    add_bounds(corridor, clock, precedences, origin,
               [&](Nanos time, Nanos partner_time) { return partner_time - time - base; });
    if (corridor.ceiling.empty() || corridor.floor.empty()) return std::nullopt;

    const PairFit pair =
        fit_pair(std::move(corridor), 0, static_cast<double>(clocks_[clock].last - origin));
    std::vector<Knot> knots;
    for (const Point& point : pair.path) {
      const Nanos time = origin + std::llround(point.time);
      knots.push_back({time, time + base + std::llround(point.offset)});
    }
    AlignedClock link{TimeMap(std::move(knots)), std::nullopt};
    if (pair.error) link.error = std::llround(*pair.error + rounding_margin);
    return link;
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
    if (own.error) *own.error += std::llround(worst + rounding_margin);
    return true;
  }

  const std::vector<Clock>& clocks_;
  std::vector<Partners> partners_;
  std::vector<AlignedClock> aligned_;
  std::vector<bool> settled_;
};

}  // namespace

std::vector<AlignedClock> align_by_wall_clocks(const std::vector<Clock>& clocks) {
  std::vector<AlignedClock> aligned;
  aligned.reserve(clocks.size());
  for (const Clock& clock : clocks) {
    const Knot knot{clock.first, clock.first + clock.wall_offset - clocks.front().wall_offset};
    aligned.push_back({TimeMap({knot}), std::nullopt});
  }
  return aligned;
}

std::vector<AlignedClock> align(const std::vector<Clock>& clocks,
                                const std::vector<Precedence>& precedences) {
  return Aligner(clocks, precedences).run();
}

std::int64_t count_violations(const std::vector<AlignedClock>& aligned,
                              const std::vector<Precedence>& precedences) {
  return std::count_if(precedences.begin(), precedences.end(), [&](const Precedence& precedence) {
    return aligned[precedence.after_clock].to_reference(precedence.after) <
           aligned[precedence.before_clock].to_reference(precedence.before);
  });
}

}  // namespace tcmpi::clocks
