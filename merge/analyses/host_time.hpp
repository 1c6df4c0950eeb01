#pragma once

#include "analyses/scope.hpp"

namespace tcmpi::analyses {

/// Where a rank's main thread spent the window. No moment is in two of these.
struct HostTime {
  std::optional<Nanos> useful;
  std::optional<Nanos> mpi;
  std::optional<Nanos> cuda_blocked;
  std::optional<Nanos> stalled;
  std::optional<Nanos> paused;
};

/// By rank, with nothing for those outside the scope.
std::vector<HostTime> measure_host_time(const Scope& scope);

}  // namespace tcmpi::analyses
