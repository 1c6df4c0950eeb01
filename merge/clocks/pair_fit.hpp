#pragma once

#include <optional>

#include "clocks/corridor.hpp"

namespace tcmpi::clocks {

struct PairFit {
  std::vector<Point> path;
  /// How far the truth can be from the path. None where the bounds contradict each other.
  std::optional<double> error;
};

/// Fits the offset between two clocks to a corridor that has both a ceiling and a floor. The error
/// holds at least from `first` to `last`; docs/clocks.md says what it assumes.
PairFit fit_pair(Corridor corridor, double first, double last);

}  // namespace tcmpi::clocks
