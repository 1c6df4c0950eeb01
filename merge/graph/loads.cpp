#include "graph/loads.hpp"

namespace tcmpi::graph {

Loads::Loads(const Graph& graph)
    : columns_(graph.tracked.size(), -1),
      totals_(graph.activities.size()),
      examples_(graph.activities.size(), {0, no_node}),
      unmatched_(graph.tracked.size()) {
  for (Rank rank = 0; rank < std::ssize(columns_); ++rank) {
    if (!graph.tracked[rank] || !graph.scope.has_rank(rank)) continue;
    columns_[rank] = static_cast<std::int32_t>(ranks_.size());
    ranks_.push_back(rank);
  }
  const std::size_t steps = graph.iteration_of_step.size();
  for (std::vector<Nanos>& loads : loads_) loads.resize(steps * ranks_.size());
  constexpr std::size_t most_cells = 4'000'000;
  if (const std::size_t cells = totals_.size() * ranks_.size(); cells <= most_cells)
    by_activity_and_rank_.resize(cells);
  for (const Node& node : graph.nodes) {
    const std::int32_t column = columns_[node.rank];
    if (column < 0) continue;
    const Nanos own = graph.counted(node.own());
    const Kind kind = graph.kind_of(node);
    totals_[node.activity] += own;
    if (const Nanos worth = graph.worth_as_example(node, own);
        worth > examples_[node.activity].first) {
      examples_[node.activity] = {worth, &node - graph.nodes.data()};
    }
    if (kind == Kind::mpi_unmatched || kind == Kind::nccl_unmatched) unmatched_[node.rank] += own;
    if (!is_load(graph, node, Basis::host) && !is_load(graph, node, Basis::gpu)) continue;
    if (!by_activity_and_rank_.empty())
      by_activity_and_rank_[node.activity * ranks_.size() + column] += own;
    loads_[index(kind == Kind::host ? Basis::host : Basis::gpu)]
          [node.step * ranks_.size() + column] += own;
  }
  for (const Basis basis : {Basis::host, Basis::gpu})
    find_means(basis, steps, graph.scope.elapsed());
}

void Loads::find_means(Basis basis, std::size_t steps, Nanos elapsed) {
  std::vector<std::uint8_t> works(ranks_.size());
  for (std::uint32_t step = 0; step < steps; ++step) {
    const std::span<const Nanos> loads = of(basis, step);
    for (std::size_t column = 0; column < loads.size(); ++column)
      works[column] |= loads[column] > 0 ? 1 : 0;
  }
  const auto working =
      static_cast<double>(std::max<std::ptrdiff_t>(1, std::ranges::count(works, 1)));
  means_[index(basis)].reserve(steps);
  double lost = 0;
  for (std::uint32_t step = 0; step < steps; ++step) {
    double sum = 0;
    Nanos most = 0;
    for (const Nanos load : of(basis, step)) {
      sum += static_cast<double>(load);
      most = std::max(most, load);
    }
    means_[index(basis)].push_back(sum / working);
    lost += static_cast<double>(most) - sum / working;
  }
  even_[index(basis)] = 1000 * lost < static_cast<double>(elapsed);
}

}  // namespace tcmpi::graph
