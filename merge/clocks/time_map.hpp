#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

namespace tcmpi::clocks {

struct Knot {
  std::int64_t from;
  std::int64_t to;
};

/// One straight piece of a TimeMap. Whoever converts many times keeps the last one.
struct Segment {
  std::int64_t first = INT64_MAX;
  std::int64_t end = INT64_MIN;
  Knot base{};
  double slope = 1;

  [[nodiscard]] bool holds(std::int64_t from) const { return from >= first && from < end; }

  [[nodiscard]] std::int64_t operator()(std::int64_t from) const {
    // Only differences pass through a double, which could not hold a clock's own reading.
    const double change = slope * static_cast<double>(from - base.from);
    constexpr double just_under_half = 0.49999999999999994;  // as llround, which is not inlined
    if (std::abs(change) > 0x1p62) return base.to + std::llround(change);
    return base.to + static_cast<std::int64_t>(change + std::copysign(just_under_half, change));
  }
};

/// A rising, piecewise linear map from one time scale to another.
class TimeMap {
 public:
  /// The identity.
  TimeMap() : knots_{{0, 0}} {}

  /// Drops the knots that would not rise. Beyond the outer ones the map has `outer_slope`.
  explicit TimeMap(std::vector<Knot> knots, double outer_slope = 1);

  [[nodiscard]] Segment segment_at(std::int64_t from) const;
  [[nodiscard]] std::int64_t operator()(std::int64_t from) const { return segment_at(from)(from); }
  [[nodiscard]] const std::vector<Knot>& knots() const { return knots_; }
  [[nodiscard]] double outer_slope() const { return outer_slope_; }

  [[nodiscard]] TimeMap inverse() const;

  /// This map, followed by `next`.
  [[nodiscard]] TimeMap then(const TimeMap& next) const;

 private:
  std::vector<Knot> knots_;
  double outer_slope_ = 1;
};

}  // namespace tcmpi::clocks
