// How much work each rank has in each step.
#pragma once

#include "graph/graph.hpp"

namespace tcmpi::graph {

enum class Basis : std::uint8_t { host, gpu };

constexpr Kind kind_of(Basis basis) { return basis == Basis::host ? Kind::host : Kind::kernel; }

/// A helper thread's time between its calls may be idleness.
inline bool is_load(const Graph& graph, const Node& node, Basis basis) {
  return graph.kind_of(node) == kind_of(basis) && !node.on_helper;
}

class Loads {
 public:
  Loads() = default;
  explicit Loads(const Graph& graph);

  /// Those that have a track and are in the scope.
  [[nodiscard]] const std::vector<Rank>& ranks() const { return ranks_; }

  /// In the order of `ranks()`.
  [[nodiscard]] std::span<const Nanos> of(Basis basis, std::uint32_t step) const {
    return std::span(loads_[index(basis)]).subspan(step * ranks_.size(), ranks_.size());
  }

  /// Over the ranks that have such work in any step.
  [[nodiscard]] double mean(Basis basis, std::uint32_t step) const {
    return means_[index(basis)][step];
  }

  /// Whether evening it out would take less than a thousandth of T off the steps.
  [[nodiscard]] bool is_even(Basis basis) const { return even_[index(basis)]; }

  /// Its place in `ranks()`, or -1.
  [[nodiscard]] std::int32_t column_of(Rank rank) const { return columns_[rank]; }

  /// A row of `ranks()` for each activity. It is empty where that would be too large.
  [[nodiscard]] std::span<const Nanos> by_activity_and_rank() const {
    return by_activity_and_rank_;
  }

  /// Over `ranks()`.
  [[nodiscard]] Nanos total(ActivityId activity) const { return totals_[activity]; }

  /// None where the activity has no time of its own in T.
  [[nodiscard]] NodeId example(ActivityId activity) const { return examples_[activity].second; }

  /// The rank's time in calls and kernels whose partners are not known.
  [[nodiscard]] Nanos unmatched(Rank rank) const { return unmatched_[rank]; }

 private:
  static std::size_t index(Basis basis) { return static_cast<std::size_t>(basis); }

  void find_means(Basis basis, std::size_t steps, Nanos elapsed);

  std::vector<Rank> ranks_;
  std::vector<std::int32_t> columns_;  ///< by rank
  std::array<std::vector<Nanos>, 2> loads_;
  std::array<std::vector<double>, 2> means_;
  std::array<bool, 2> even_{};
  std::vector<Nanos> totals_;
  std::vector<std::pair<Nanos, NodeId>> examples_;  ///< with their worth
  std::vector<Nanos> by_activity_and_rank_;
  std::vector<Nanos> unmatched_;
};

}  // namespace tcmpi::graph
