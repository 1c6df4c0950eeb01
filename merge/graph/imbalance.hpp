// How the load differs between the ranks from step to step.
#pragma once

#include "graph/loads.hpp"

namespace tcmpi::graph {

/// Over the iterations, or over all of T where there are none.
struct Imbalance {
  enum class Pattern : std::uint8_t { even, steady, moving, occasional };

  /// Some iterations in a row.
  struct Stretch {
    std::int32_t first;
    std::int32_t last;
    double load_balance;
    Rank slowest;
  };

  Basis basis = Basis::host;
  Pattern pattern = Pattern::even;
  double load_balance = 1;   ///< the steps' mean loads over their largest
  double lost = 0;           ///< the steps' largest loads less their means
  double lost_in_first = 0;  ///< the part of that in the first iteration, often a warm-up
  std::int64_t iterations = 0;
  std::int64_t bad_iterations = 0;  ///< the fewest that make up most of the loss
  std::int32_t worst_iteration = 0;
  std::vector<int> ranks;  ///< that are slow, unless it is even
  std::vector<Stretch> stretches;
};

/// A balance below this is worth a look.
constexpr double good_balance = 0.92;

/// The ranks whose `excess` is nearly as large as any.
std::vector<int> nearly_the_largest(const std::vector<std::pair<Rank, double>>& excess,
                                    double share);

/// Nothing where no rank has such work.
std::optional<Imbalance> measure_imbalance(const Graph& graph, const Loads& loads, Basis basis);

}  // namespace tcmpi::graph
