#pragma once

#include "bodies/state.hpp"

namespace tcmpi::mpi {

/// Asks MPI for this rank's neighbours in a communicator that has a topology.
Neighbours neighbours_in(MPI_Comm comm);

}  // namespace tcmpi::mpi
