#pragma once

#include "base/units.hpp"

namespace tcmpi::mpi {

/// Plays ping-pong between one rank of each clock, on a communicator of its own. Every rank of the
/// job must call this.
void probe_clocks_now_and_at_finalize(Rank rank, int world_size);

}  // namespace tcmpi::mpi
