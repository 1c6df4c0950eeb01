#include "clocks/tick_map.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace tcmpi::clocks {
namespace {

double slope(const Knot& a, const Knot& b) {
  return static_cast<double>(b.to - a.to) / static_cast<double>(b.from - a.from);
}

}  // namespace

TickMap::TickMap(const std::vector<record::Anchor>& anchors) {
  std::vector<Knot> knots;
  Ticks uncertainty{};
  for (const record::Anchor& anchor : anchors) {
    knots.push_back({raw(anchor.ticks), anchor.monotonic});
    uncertainty = std::max(uncertainty, anchor.uncertainty);
  }
  knots = TimeMap(std::move(knots)).knots();
  if (knots.size() < 2) throw Error("has too few clock anchors to give its ticks a length");
  map_ = TimeMap(knots, slope(knots.front(), knots.back()));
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

}  // namespace tcmpi::clocks
