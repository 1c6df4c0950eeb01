#include "graph/critical_path.hpp"

namespace tcmpi::graph {

CriticalPath find_critical_path(const Graph& graph) {
  CriticalPath path;
  path.by_rank.resize(graph.tracked.size());
  walk_critical_path(graph, [&](const PathPiece& piece) {
    const Nanos time = graph.counted(piece.time);
    path.pieces[{piece.rank, piece.activity}] += time;
    path.by_rank[piece.rank] += time;
    if (may_hide_a_wait(graph.activities.kind(piece.activity))) path.uncertain += time;
  });
  return path;
}

}  // namespace tcmpi::graph
