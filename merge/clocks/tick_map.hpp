#pragma once

#include <cmath>

#include "clocks/time_map.hpp"
#include "records/process.hpp"

namespace tcmpi::clocks {

/// From one recording's ticks to its own monotonic clock.
class TickMap {
 public:
  /// Throws unless two of the anchors differ.
  explicit TickMap(const std::vector<record::Anchor>& anchors);

  [[nodiscard]] Nanos operator()(Ticks ticks) const { return map_(raw(ticks)); }

  [[nodiscard]] Nanos length(Ticks ticks) const {
    return std::llround(map_.outer_slope() * static_cast<double>(raw(ticks)));
  }

  [[nodiscard]] Nanos first() const { return map_.knots().front().to; }
  [[nodiscard]] Nanos last() const { return map_.knots().back().to; }

  /// How far off a converted time may be.
  [[nodiscard]] Nanos error() const { return error_; }

  /// The wall clock less the monotonic one, at the start.
  [[nodiscard]] Nanos wall_offset() const { return wall_offset_; }

 private:
  TimeMap map_;
  Nanos error_ = 0;
  Nanos wall_offset_ = 0;
};

}  // namespace tcmpi::clocks
