#pragma once

#include <algorithm>
#include <cmath>

#include "clocks/time_map.hpp"
#include "records/process.hpp"

namespace tcmpi::clocks {

constexpr Nanos longest_run = second * 3600 * 24 * 400;

/// From one recording's ticks to its own monotonic clock. One thread may use it at a time.
class TickMap {
 public:
  /// Throws unless two of the anchors differ, and real clocks could have given them all.
  explicit TickMap(const std::vector<record::Anchor>& anchors);

  [[nodiscard]] Nanos operator()(Ticks ticks) const {
    const std::int64_t reading = raw(std::clamp(ticks, earliest_, latest_));
    if (!last_.holds(reading)) [[unlikely]]
      last_ = map_.segment_at(reading);
    return last_(reading);
  }

  [[nodiscard]] Nanos length(Ticks ticks) const {
    return std::llround(map_.outer_slope() * static_cast<double>(raw(ticks)));
  }

  [[nodiscard]] Ticks ticks_in(Nanos length) const;

  /// No event lies beyond these, which leave ample room around the anchors.
  [[nodiscard]] Ticks earliest() const { return earliest_; }
  [[nodiscard]] Ticks latest() const { return latest_; }

  [[nodiscard]] Nanos first() const { return map_.knots().front().to; }
  [[nodiscard]] Nanos last() const { return map_.knots().back().to; }

  /// How far off a converted time may be.
  [[nodiscard]] Nanos error() const { return error_; }

  /// The wall clock less the monotonic one, at the start.
  [[nodiscard]] Nanos wall_offset() const { return wall_offset_; }

 private:
  TimeMap map_;
  mutable Segment last_;
  Ticks earliest_{};
  Ticks latest_{};
  Nanos error_ = 0;
  Nanos wall_offset_ = 0;
};

}  // namespace tcmpi::clocks
