// Tells a rank that has more work from one whose GPU or node is slower.
#pragma once

#include "graph/loads.hpp"

namespace tcmpi::graph {

struct Slowness {
  enum class Cause : std::uint8_t { unknown, more_work, slower_gpu, slower_node };

  Cause cause = Cause::unknown;
  std::string evidence{};
};

/// Compares the `slow` ranks, which are sorted, with the others.
Slowness explain_slowness(const Graph& graph, const Loads& loads, Basis basis,
                          const std::vector<int>& slow);

}  // namespace tcmpi::graph
