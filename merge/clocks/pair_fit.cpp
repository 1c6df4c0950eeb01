#include "clocks/pair_fit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tcmpi::clocks {
namespace {

constexpr double ppm = 1e-6;
constexpr double ppm_per_second = 1e-15;  // times are in nanoseconds

/// Two clocks are taken to run at most this far apart, unless their messages show more.
constexpr double usual_drift = 250 * ppm;
constexpr double wildest_drift = 20'000 * ppm;

/// Their drift is taken to change at most this fast, or `safety` times as fast as it was seen to.
constexpr double usual_wander = 0.1 * ppm_per_second;
constexpr double safety = 4;
constexpr int wander_doublings = 26;
constexpr double generous_wander = 100 * ppm_per_second;

/// A slope measured over less time than this is mostly noise.
constexpr double shortest_baseline = 10e6;

/// How much of a latency is trusted to be the same both ways, in choosing between partners.
constexpr double symmetric_share = 0.9;

/// Where the true offset can be, given a limit on the wander.
class Reach {
 public:
  Reach(const Corridor& corridor, double wander)
      : wander_(wander),
        ceiling_(corridor.ceiling, Envelope::Side::ceiling, wander),
        floor_(corridor.floor, Envelope::Side::floor, wander) {
    for (const Envelope* side : {&ceiling_, &floor_}) {
      for (const Point& corner : side->corners()) times_.push_back(corner.time);
    }
    std::sort(times_.begin(), times_.end());
    // The width is concave between corners, so it is least at one of them.
    for (const double time : times_) narrowest_ = std::min(narrowest_, width(time));
  }

  [[nodiscard]] double narrowest() const { return narrowest_; }

  [[nodiscard]] Point middle(double time) const {
    return {time, (ceiling_.at(time) + floor_.at(time)) / 2};
  }

  [[nodiscard]] Point nearest(double time, double offset) const {
    const double room = std::max(0.0, width(time) - narrowest_) / 2;
    const double centre = middle(time).offset;
    return {time, std::clamp(offset, centre - room, centre + room)};
  }

  /// The first and last moment at which both sides are close, so that the middle can be trusted.
  [[nodiscard]] std::pair<double, double> well_known_span() const {
    const auto is_tight = [&](double time) {
      return width(time) <= narrowest_ + std::abs(narrowest_) / 4 + 200;
    };
    return {*std::find_if(times_.begin(), times_.end(), is_tight),
            *std::find_if(times_.rbegin(), times_.rend(), is_tight)};
  }

  [[nodiscard]] double farthest_from(const std::vector<Point>& path, double first,
                                     double last) const {
    std::vector<double> times = times_;
    for (const Point& point : path) times.push_back(point.time);
    std::erase_if(times, [&](double time) { return time < first || time > last; });
    times.insert(times.end(), {first, last});
    std::sort(times.begin(), times.end());
    const auto distance = [&](double time) {
      const double offset = offset_on(path, time);
      return std::max(ceiling_.at(time) - offset, offset - floor_.at(time));
    };
    double farthest = 0;
    for (std::size_t end = 1; end < times.size(); ++end) {
      const double length = times[end] - times[end - 1];
      const double bulge = wander_ * length * length / 8;
      farthest =
          std::max({farthest, distance(times[end - 1]) + bulge, distance(times[end]) + bulge});
    }
    return farthest;
  }

 private:
  [[nodiscard]] double width(double time) const { return ceiling_.at(time) - floor_.at(time); }

  double wander_;
  Envelope ceiling_;
  Envelope floor_;
  std::vector<double> times_;
  double narrowest_ = std::numeric_limits<double>::infinity();
};

/// The tightest bound at `time` that the points of one side give, by the limit on the drift alone.
Point carried_to(double time, const std::vector<Point>& points, double outward, double drift) {
  double tightest = std::numeric_limits<double>::infinity();
  for (const Point& point : points) {
    tightest = std::min(tightest, outward * point.offset + drift * std::abs(point.time - time));
  }
  return {time, outward * tightest};
}

/// Extends both sides to `first` and `last`, and returns the limit on the drift that it used.
double close_ends(Corridor& corridor, double first, double last) {
  const auto is_open = [&](double time, double drift) {
    return carried_to(time, corridor.ceiling, 1, drift).offset >=
           carried_to(time, corridor.floor, -1, drift).offset;
  };
  double drift = usual_drift;
  while (drift < wildest_drift && !(is_open(first, drift) && is_open(last, drift))) drift *= safety;
  const auto close = [&](std::vector<Point>& side, double outward) {
    const Point start = carried_to(first, side, outward, drift);
    side.push_back(carried_to(last, side, outward, drift));
    side.insert(side.begin(), start);
  };
  close(corridor.ceiling, 1);
  close(corridor.floor, -1);
  return drift;
}

/// `safety` times the least wander that any offset in the corridor needs.
double wander_limit(const Corridor& corridor) {
  const auto candidate = [](int doublings) { return std::ldexp(usual_wander / safety, doublings); };
  int too_small = -1;
  int enough = wander_doublings;
  for (int tried = 0; enough - too_small > 1; tried = (too_small + enough) / 2) {
    (Reach(corridor, candidate(tried)).narrowest() >= 0 ? enough : too_small) = tried;
  }
  return safety * candidate(enough);
}

/// Where `path` would be at `time` if it went on from its end at `edge`.
double continued(const std::vector<Point>& path, double edge, double time, double drift) {
  const double length = path.back().time - path.front().time;
  const double baseline = std::min(length, std::max(std::abs(time - edge), shortest_baseline));
  const double offset = offset_on(path, edge);
  if (baseline < shortest_baseline) return offset;
  const double inner = time > edge ? edge - baseline : edge + baseline;
  const double slope = (offset - offset_on(path, inner)) / (edge - inner);
  return offset + std::clamp(slope, -drift, drift) * (time - edge);
}

/// A corridor, with the limits that it is read under.
struct Survey {
  Survey(Corridor bounds, double first, double last) : corridor(std::move(bounds)) {
    corridor.sort();
    start = std::min({first, corridor.ceiling.front().time, corridor.floor.front().time});
    end = std::max({last, corridor.ceiling.back().time, corridor.floor.back().time});
    drift = close_ends(corridor, start, end);
    wander = wander_limit(corridor);
  }

  Corridor corridor;
  double start;
  double end;
  double drift;
  double wander;
};

}  // namespace

PairFit fit_pair(Corridor corridor, double first, double last) {
  const Survey survey(std::move(corridor), first, last);
  const Reach reach(survey.corridor, survey.wander);
  // The fastest message each way is taken to have needed half of the fastest round trip.
  const double latency = reach.narrowest() / 2;
  const auto path_between = [&](Point from, Point to) {
    return taut_path(survey.corridor, latency, from, to);
  };
  const auto [known_from, known_to] = reach.well_known_span();
  const std::vector<Point> known = path_between(reach.middle(known_from), reach.middle(known_to));
  const Point start =
      reach.nearest(survey.start, continued(known, known_from, survey.start, survey.drift));
  const Point end = reach.nearest(survey.end, continued(known, known_to, survey.end, survey.drift));
  const std::vector<Point> tail = path_between(known.back(), end);

  PairFit fit{path_between(start, known.front()), std::nullopt};
  fit.path.insert(fit.path.end(), known.begin() + 1, known.end());
  fit.path.insert(fit.path.end(), tail.begin() + 1, tail.end());
  if (latency >= 0) {
    fit.play =
        std::max(0.0, reach.farthest_from(fit.path, first, last) - symmetric_share * latency);
  }
  return fit;
}

std::optional<double> error_bound(Corridor corridor, const std::vector<Point>& path, double first,
                                  double last) {
  const Survey survey(std::move(corridor), first, last);
  const Reach reach(survey.corridor, survey.wander);
  if (reach.narrowest() < 0) return std::nullopt;
  // A wobble smaller than the latency contradicts no message. It shows as a corridor that is
  // narrower over the whole run than it is anywhere in the short term.
  const Reach short_term(survey.corridor, std::max(survey.wander, generous_wander));
  const auto [known_from, known_to] = reach.well_known_span();
  return reach.farthest_from(path, std::min(first, known_from), std::max(last, known_to)) +
         short_term.narrowest() - reach.narrowest();
}

}  // namespace tcmpi::clocks
