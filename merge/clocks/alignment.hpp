#pragma once

#include <array>
#include <optional>
#include <vector>

#include "base/units.hpp"
#include "clocks/time_map.hpp"

namespace tcmpi::clocks {

struct Clock {
  Nanos first = 0;  ///< from here to `last`, in its own time, the error bound must hold
  Nanos last = 0;
  Nanos wall_offset = 0;
  Nanos reading_error = 0;
};

/// One clock read `before` no later than another read `after`.
struct Precedence {
  int before_clock;
  int after_clock;
  Nanos before;
  Nanos after;
};

struct AlignedClock {
  TimeMap to_reference;
  std::optional<Nanos> error;  ///< none where only the wall clocks tie it to the reference
};

/// Converts times to the reference clock's, quickly where they go on from the last of two clocks.
class ClockReader {
 public:
  explicit ClockReader(const std::vector<AlignedClock>& aligned) : aligned_(aligned) {}

  Nanos operator()(int clock, Nanos time) {
    if (clocks_[last_] != clock) last_ = 1 - last_;
    Segment& segment = segments_[last_];
    if (clocks_[last_] != clock || !segment.holds(time)) {
      clocks_[last_] = clock;
      segment = aligned_[clock].to_reference.segment_at(time);
    }
    return segment(time);
  }

 private:
  const std::vector<AlignedClock>& aligned_;
  std::array<int, 2> clocks_{};
  std::array<Segment, 2> segments_;
  std::size_t last_ = 0;
};

/// The wall clocks' opinion, with clock 0 as the reference.
std::vector<AlignedClock> align_by_wall_clocks(const std::vector<Clock>& clocks);

/// Maps each clock to clock 0.
std::vector<AlignedClock> align(const std::vector<Clock>& clocks,
                                const std::vector<Precedence>& precedences);

std::vector<Precedence> find_violations(const std::vector<AlignedClock>& aligned,
                                        const std::vector<Precedence>& precedences);

std::int64_t count_violations(const std::vector<AlignedClock>& aligned,
                              const std::vector<Precedence>& precedences);

}  // namespace tcmpi::clocks
