#include "graph/even_load.hpp"

#include <numeric>

namespace tcmpi::graph {
namespace {

// With less than this of the most, a rank is taken to do that work before another call.
constexpr Nanos most_per_least = 20;

}  // namespace

EvenLoad::EvenLoad(const Graph& graph, const Loads& loads, Basis basis)
    : loads_(loads),
      columns_(loads.ranks().size()),
      of_activities_(loads.by_activity_and_rank().size(), 1),
      of_steps_(graph.iteration_of_step.size() * columns_) {
  for (std::size_t first = 0; first < of_activities_.size(); first += columns_) {
    const auto times = loads.by_activity_and_rank().subspan(first, columns_);
    const auto [least, most] = std::ranges::minmax(times);
    if (least <= most / most_per_least) continue;
    const double mean =
        std::accumulate(times.begin(), times.end(), 0.0) / static_cast<double>(columns_);
    for (std::size_t column = 0; column < columns_; ++column) {
      of_activities_[first + column] = std::min(1.0, mean / static_cast<double>(times[column]));
    }
  }
  for (const Node& node : graph.nodes) {
    const std::int32_t column = loads.column_of(node.rank);
    if (column < 0 || !is_load(graph, node, basis)) continue;
    of_steps_[node.step * columns_ + column] +=
        of_activity(node, column) * static_cast<double>(graph.counted(node.own()));
  }
  for (std::size_t cell = 0; cell < of_steps_.size(); ++cell) {
    const double load = of_steps_[cell];
    of_steps_[cell] = load > 0 ? std::min(1.0, loads.mean(basis, cell / columns_) / load) : 1;
  }
}

}  // namespace tcmpi::graph
