// The iterations of the program's main loop.
#pragma once

#include "analyses/scope.hpp"

namespace tcmpi::graph {

struct Graph;
struct MpiLinks;

struct Iterations {
  /// A rank begins an iteration. The one after the last ends that.
  struct Mark {
    Nanos start;
    Rank rank;
    std::int32_t iteration;
  };

  const char* source = nullptr;  ///< "range" or "communication"
  std::string name;              ///< of the range, or of the call that ends each
  std::vector<Mark> marks;       ///< in the order of time
  /// When the last rank began each, and when it ended the last.
  std::vector<Nanos> bounds;

  [[nodiscard]] std::int32_t count() const {
    return bounds.empty() ? 0 : static_cast<std::int32_t>(bounds.size()) - 1;
  }

  /// The first that lies mostly in the window, and the one after the last.
  [[nodiscard]] std::pair<std::int32_t, std::int32_t> within(Interval window) const;

  /// Without the first, which is often a warm-up.
  [[nodiscard]] std::optional<Interval> steady_part() const {
    return count() > 1 ? std::optional(Interval{bounds[1], bounds.back()}) : std::nullopt;
  }
};

/// From a range that all ranks repeat, or else from their repeating communication. It reads the
/// graph's scope, ranks and activities.
Iterations find_iterations(const Graph& graph, const MpiLinks& links);

/// Lets each iteration last until the kernels that it launched have run.
void include_gpu_work(Graph& graph);

}  // namespace tcmpi::graph
