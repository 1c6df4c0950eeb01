#include "clocks/tick_map.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace tcmpi::clocks {
namespace {

// Far beyond any real clock, and near enough that sums and differences of them do not overflow.
constexpr std::int64_t highest_reading = std::int64_t{3} << 60;
constexpr std::int64_t most_ticks = std::int64_t{1} << 60;
constexpr Nanos hour = 3600 * second;
constexpr Nanos year = hour * 24 * 365;
constexpr Nanos longest_uptime = 30 * year;
constexpr Nanos latest_date = 140 * year;
constexpr double shortest_tick = 0.1;
constexpr double longest_tick = 1000;

bool is_possible(const record::Anchor& anchor) {
  const auto within = [](std::int64_t value, std::int64_t reach) {
    return value >= -reach && value <= reach;
  };
  return within(raw(anchor.ticks), highest_reading) && within(anchor.monotonic, longest_uptime) &&
         anchor.realtime >= -year && anchor.realtime <= latest_date &&
         anchor.uncertainty >= Ticks{};
}

[[noreturn]] void refuse() { throw Error("is damaged at its clock anchors"); }

double slope(const Knot& a, const Knot& b) {
  return static_cast<double>(b.to - a.to) / static_cast<double>(b.from - a.from);
}

}  // namespace

TickMap::TickMap(const std::vector<record::Anchor>& anchors) {
  std::vector<Knot> knots;
  Ticks uncertainty{};
  for (const record::Anchor& anchor : anchors) {
    if (!is_possible(anchor)) refuse();
    knots.push_back({raw(anchor.ticks), anchor.monotonic});
    uncertainty = std::max(uncertainty, anchor.uncertainty);
  }
  knots = TimeMap(std::move(knots)).knots();
  if (knots.size() < 2) throw Error("has too few clock anchors to give its ticks a length");
  map_ = TimeMap(knots, slope(knots.front(), knots.back()));
  const Nanos life = last() - first();
  if (life > longest_run || map_.outer_slope() < shortest_tick ||
      map_.outer_slope() > longest_tick || uncertainty > ticks_in(longest_run)) {
    refuse();
  }
  // Where no events are stored, anchors come ever more seldom.
  const Ticks room = ticks_in(hour + life / 4);
  earliest_ = Ticks{knots.front().from} - room;
  latest_ = Ticks{knots.back().from} + room;
  wall_offset_ = anchors.front().realtime - anchors.front().monotonic;

  // Where the ticks bend against the clock, they stray between two anchors by less than the middle
  // one of three strays from its neighbours' line.
  double bend = 0;
  for (std::size_t middle = 1; middle + 1 < knots.size(); ++middle) {
    const Knot& before = knots[middle - 1];
    const double change = slope(before, knots[middle]) - slope(before, knots[middle + 1]);
    bend = std::max(bend, std::abs(change) * static_cast<double>(knots[middle].from - before.from));
  }
  error_ = length(uncertainty) + std::llround(bend) + 1;
}

Ticks TickMap::ticks_in(Nanos length) const {
  return Ticks{std::llround(
      std::min(static_cast<double>(length) / map_.outer_slope(), static_cast<double>(most_ticks)))};
}

}  // namespace tcmpi::clocks
