#pragma once

#include <queue>
#include <tuple>

#include "timeline/rows.hpp"

namespace tcmpi::graph {

/// Something that has begun, and whose node is due at its end.
struct Ending {
  enum What : std::uint8_t { pause, nccl_kernel, cuda_call, mpi_call };
  Nanos time;
  What what;
  std::uint32_t which;
  /// Where T cuts a chain of waits, the one that began first is the nearest to the cause.
  timeline::RowId row = 0;

  bool operator<(const Ending& other) const {
    return std::tie(time, what, row, which) >
           std::tie(other.time, other.what, other.row, other.which);
  }
};

/// The earliest is on top.
using Endings = std::priority_queue<Ending>;

}  // namespace tcmpi::graph
