#include "clocks/corridor.hpp"

#include <algorithm>
#include <deque>

#include "base/sorting.hpp"

namespace tcmpi::clocks {
namespace {

bool earlier(const Point& a, const Point& b) { return a.time < b.time; }

double on_line(const Point& a, const Point& b, double time) {
  if (b.time == a.time) return a.offset;
  return a.offset + (b.offset - a.offset) * ((time - a.time) / (b.time - a.time));
}

/// The later end of the segment that holds `time`, or of the nearest one.
std::size_t segment_end(const std::vector<Point>& path, double time) {
  return std::upper_bound(path.begin() + 1, path.end() - 1, Point{time, 0}, earlier) - path.begin();
}

/// The funnel algorithm: two chains fan out from the path's last fixed point, and a point that
/// crosses the opposite chain fixes the path along that chain.
class Funnel {
 public:
  explicit Funnel(Point from) : path_{from} {}

  void add_ceiling(Point point) { add(point, ceiling_, floor_, 1); }
  void add_floor(Point point) { add(point, floor_, ceiling_, -1); }

  std::vector<Point> finish(Point to) {
    add_ceiling(to);
    path_.insert(path_.end(), ceiling_.begin(), ceiling_.end());
    return path_;
  }

 private:
  /// Positive where `point` lies above the ray from `a` through `b`.
  static double above(const Point& a, const Point& b, const Point& point) {
    return (b.time - a.time) * (point.offset - a.offset) -
           (b.offset - a.offset) * (point.time - a.time);
  }

  void add(Point point, std::deque<Point>& own, std::deque<Point>& other, double outward) {
    while (!own.empty()) {
      const Point& before = own.size() > 1 ? own[own.size() - 2] : path_.back();
      if (outward * above(before, own.back(), point) > 0) break;
      own.pop_back();
    }
    while (own.empty() && !other.empty() &&
           outward * above(path_.back(), other.front(), point) < 0) {
      path_.push_back(other.front());
      other.pop_front();
    }
    if (point.time > path_.back().time) own.push_back(point);
  }

  std::vector<Point> path_;
  std::deque<Point> ceiling_;
  std::deque<Point> floor_;
};

}  // namespace

void Corridor::sort() {
  for (std::vector<Point>* side : {&ceiling, &floor}) {
    sort_mostly_sorted(*side, [](const Point& a, const Point& b) { return earlier(a, b); });
  }
}

std::vector<Point> taut_path(const Corridor& corridor, double margin, Point from, Point to) {
  const auto inside = [&](const std::vector<Point>& points) {
    const auto first = std::upper_bound(points.begin(), points.end(), from, earlier);
    return std::pair(first, std::lower_bound(first, points.end(), to, earlier));
  };
  auto [high, high_end] = inside(corridor.ceiling);
  auto [low, low_end] = inside(corridor.floor);
  Funnel funnel(from);
  while (high != high_end || low != low_end) {
    if (low == low_end || (high != high_end && high->time < low->time)) {
      funnel.add_ceiling({high->time, high->offset - margin});
      ++high;
    } else {
      funnel.add_floor({low->time, low->offset + margin});
      ++low;
    }
  }
  return funnel.finish(to);
}

double offset_on(const std::vector<Point>& path, double time) {
  if (path.size() == 1) return path.front().offset;
  const std::size_t end = segment_end(path, time);
  return on_line(path[end - 1], path[end], time);
}

Envelope::Envelope(const std::vector<Point>& points, Side side, double curvature)
    : signed_curvature_(static_cast<double>(side) * curvature) {
  // A convex hull whose edges are parabolas: a point goes once its neighbours bound more tightly.
  const auto outward = static_cast<double>(side);
  for (const Point& point : points) {
    if (!corners_.empty() && point.time == corners_.back().time) {
      if (outward * (point.offset - corners_.back().offset) >= 0) continue;
      corners_.pop_back();
    }
    while (corners_.size() > 1) {
      const Point& middle = corners_.back();
      const double reach = between(corners_[corners_.size() - 2], point, middle.time);
      if (outward * (middle.offset - reach) < 0) break;
      corners_.pop_back();
    }
    corners_.push_back(point);
  }
}

double Envelope::between(const Point& a, const Point& b, double time) const {
  return on_line(a, b, time) + signed_curvature_ * (time - a.time) * (b.time - time) / 2;
}

double Envelope::at(double time) const {
  if (corners_.size() == 1) return corners_.front().offset;
  const std::size_t end = segment_end(corners_, time);
  return between(corners_[end - 1], corners_[end], time);
}

}  // namespace tcmpi::clocks
