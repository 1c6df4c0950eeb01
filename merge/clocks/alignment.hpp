#pragma once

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

/// The wall clocks' opinion, with clock 0 as the reference.
std::vector<AlignedClock> align_by_wall_clocks(const std::vector<Clock>& clocks);

/// Maps each clock to clock 0.
std::vector<AlignedClock> align(const std::vector<Clock>& clocks,
                                const std::vector<Precedence>& precedences);

std::int64_t count_violations(const std::vector<AlignedClock>& aligned,
                              const std::vector<Precedence>& precedences);

}  // namespace tcmpi::clocks
