#pragma once

#include "graph/loads.hpp"

namespace tcmpi::graph {

/// By how much each piece of work shrinks where no rank has more than the mean. An activity that
/// all ranks have is cut over the whole run, and what then remains in each step. No work is added
/// to the other ranks, as nothing says between which of their calls it would go.
class EvenLoad {
 public:
  EvenLoad(const Graph& graph, const Loads& loads, Basis basis);

  /// For a node that is a load.
  [[nodiscard]] double factor(const Node& node) const {
    const std::int32_t column = loads_.column_of(node.rank);
    return column < 0 ? 1 : of_activity(node, column) * of_steps_[node.step * columns_ + column];
  }

 private:
  [[nodiscard]] double of_activity(const Node& node, std::int32_t column) const {
    return of_activities_.empty() ? 1 : of_activities_[node.activity * columns_ + column];
  }

  const Loads& loads_;
  std::size_t columns_;
  std::vector<double> of_activities_;
  std::vector<double> of_steps_;
};

}  // namespace tcmpi::graph
