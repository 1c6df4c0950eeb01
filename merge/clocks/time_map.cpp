#include "clocks/time_map.hpp"

#include <algorithm>

namespace tcmpi::clocks {

TimeMap::TimeMap(std::vector<Knot> knots, double outer_slope) : outer_slope_(outer_slope) {
  std::stable_sort(knots.begin(), knots.end(), [](Knot a, Knot b) { return a.from < b.from; });
  for (const Knot& knot : knots) {
    if (knots_.empty() || (knot.from > knots_.back().from && knot.to > knots_.back().to)) {
      knots_.push_back(knot);
    }
  }
  if (knots_.empty()) knots_.push_back({0, 0});
}

Segment TimeMap::segment_at(std::int64_t from) const {
  const auto after =
      std::upper_bound(knots_.begin(), knots_.end(), from,
                       [](std::int64_t time, Knot knot) { return time < knot.from; });
  const Knot& base = after == knots_.begin() ? *after : after[-1];
  double slope = outer_slope_;
  if (after != knots_.begin() && after != knots_.end()) {
    slope = static_cast<double>(after->to - base.to) / static_cast<double>(after->from - base.from);
  }
  return {after == knots_.begin() ? INT64_MIN : base.from,
          after == knots_.end() ? INT64_MAX : after->from, base, slope};
}

TimeMap TimeMap::inverse() const {
  std::vector<Knot> swapped = knots_;
  for (Knot& knot : swapped) std::swap(knot.from, knot.to);
  return TimeMap(std::move(swapped), 1 / outer_slope_);
}

TimeMap TimeMap::then(const TimeMap& next) const {
  std::vector<Knot> knots;
  knots.reserve(knots_.size() + next.knots_.size());
  for (const Knot& knot : knots_) knots.push_back({knot.from, next(knot.to)});
  if (next.knots_.size() > 1) {  // a single knot is no bend
    const TimeMap back = inverse();
    for (const Knot& knot : next.knots_) knots.push_back({back(knot.from), knot.to});
  }
  return TimeMap(std::move(knots), outer_slope_ * next.outer_slope_);
}

}  // namespace tcmpi::clocks
