#include <mpi.h>

#include <cstdio>

int MPI_Barrier(MPI_Comm comm) {
  std::puts("the other tool saw a barrier");
  return PMPI_Barrier(comm);
}
