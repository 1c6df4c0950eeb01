// Short ways to move a number of bytes whose content does not matter.
#pragma once

#include <array>

#include "scenarios.hpp"

alignas(64) inline std::array<char, 1 << 17> out;
alignas(64) inline std::array<char, 1 << 17> in;
inline const auto world = MPI_COMM_WORLD;

inline void send(int bytes, int peer, int tag, MPI_Comm comm = world) {
  MPI_Send(out.data(), bytes, MPI_BYTE, peer, tag, comm);
}

inline void receive(int peer, int tag, MPI_Comm comm = world) {
  MPI_Recv(in.data(), in.size(), MPI_BYTE, peer, tag, comm, MPI_STATUS_IGNORE);
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it cannot follow a request out of a function
inline MPI_Request post_receive(int peer, int tag, MPI_Comm comm = world) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(in.data(), in.size(), MPI_BYTE, peer, tag, comm, &request);
  return request;
}

inline void wait(MPI_Request request) { MPI_Wait(&request, MPI_STATUS_IGNORE); }
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
