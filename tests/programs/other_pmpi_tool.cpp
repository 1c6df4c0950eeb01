#include <mpi.h>

#include <cstdio>

int MPI_Ssend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Issend(buf, count, datatype, dest, tag, comm, &request);
  return MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int MPI_Barrier(MPI_Comm comm) {
  std::puts("the other tool saw a barrier");
  return PMPI_Barrier(comm);
}
