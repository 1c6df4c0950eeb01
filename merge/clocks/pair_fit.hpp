// The offset between two clocks, from a corridor that has both a ceiling and a floor. Errors hold
// at least from `first` to `last`; docs/clocks.md says what they assume.
#pragma once

#include <optional>

#include "clocks/corridor.hpp"

namespace tcmpi::clocks {

struct PairFit {
  std::vector<Point> path;
  /// How much room the path has beyond the latency, which says how well it follows the drift.
  /// None where the bounds contradict each other.
  std::optional<double> play;
};

PairFit fit_pair(Corridor corridor, double first, double last);

/// How far the truth can be from `path`, wherever that came from.
std::optional<double> error_bound(Corridor corridor, const std::vector<Point>& path, double first,
                                  double last);

}  // namespace tcmpi::clocks
