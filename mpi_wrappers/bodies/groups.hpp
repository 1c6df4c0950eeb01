// Who is in a communicator or a window, as ranks of the world.
#pragma once

#include "bodies/state.hpp"

namespace tcmpi::mpi {

/// Whether MPI_COMM_WORLD may be used, which it may not in a program that has only sessions.
bool world_is_up();

std::shared_ptr<const Members> members_of_communicator(const State& state, MPI_Comm comm);
std::shared_ptr<const Members> members_of_window(const State& state, MPI_Win window);

struct WorldPlace {
  Rank rank;
  int size;
};
WorldPlace place_in_world(const State& state);

}  // namespace tcmpi::mpi
