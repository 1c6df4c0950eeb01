#pragma once

#include <cstdint>
#include <vector>

namespace tcmpi::clocks {

struct Knot {
  std::int64_t from;
  std::int64_t to;
};

/// A rising, piecewise linear map from one time scale to another.
class TimeMap {
 public:
  /// The identity.
  TimeMap() : knots_{{0, 0}} {}

  /// Drops the knots that would not rise. Beyond the outer ones the map has `outer_slope`.
  explicit TimeMap(std::vector<Knot> knots, double outer_slope = 1);

  [[nodiscard]] std::int64_t operator()(std::int64_t from) const;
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
