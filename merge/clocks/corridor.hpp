// The geometry of clock fitting. Every message between two clocks bounds their offset at one
// moment, from above or from below, and the bounds form a corridor that the true offset runs in.
#pragma once

#include <vector>

namespace tcmpi::clocks {

struct Point {
  double time;
  double offset;
};

struct Corridor {
  std::vector<Point> ceiling;
  std::vector<Point> floor;

  void sort();
};

/// The shortest path from `from` to `to` that keeps `margin` away from a sorted corridor's points.
/// It is straight wherever the messages allow that, and never makes one arrive before it left.
std::vector<Point> taut_path(const Corridor& corridor, double margin, Point from, Point to);

double offset_on(const std::vector<Point>& path, double time);

/// How far an offset can reach on one side, given that its second derivative is within `curvature`.
class Envelope {
 public:
  enum class Side : signed char { ceiling = 1, floor = -1 };

  /// `points` are sorted, and not empty.
  Envelope(const std::vector<Point>& points, Side side, double curvature);

  /// For a time between the first point and the last.
  [[nodiscard]] double at(double time) const;
  [[nodiscard]] const std::vector<Point>& corners() const { return corners_; }

 private:
  [[nodiscard]] double between(const Point& a, const Point& b, double time) const;

  double signed_curvature_;
  std::vector<Point> corners_;
};

}  // namespace tcmpi::clocks
