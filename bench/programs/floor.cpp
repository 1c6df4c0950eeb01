// The least that a tracer can do: read the counter twice and store one record. Nothing is written.
#include <mpi.h>

#include <array>
#include <cstdio>

#include "base/clock.hpp"

namespace tcmpi::bench {

struct Record {
  Ticks start;
  Ticks end;
  const char* call;
  int peer;
  int count;
};

// Visible outside this file, or the compiler would drop the stores that nothing reads.
[[gnu::visibility("hidden"), gnu::used]] std::array<Record, 4096> records;

namespace {

std::size_t recorded = 0;

template <typename Function, typename... Arguments>
int record(const char* call, int peer, int count, Function function, Arguments... arguments) {
  const Ticks start = read_ticks(TickSource::counter);
  const int result = function(arguments...);
  const Ticks end = read_ticks(TickSource::counter);
  records[recorded++ % records.size()] = {start, end, call, peer, count};
  return result;
}

}  // namespace
}  // namespace tcmpi::bench

using tcmpi::bench::record;

// The calls of the workloads, and those in LAMMPS's time step.

int MPI_Send(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
  return record(__func__, dest, count, PMPI_Send, buf, count, datatype, dest, tag, comm);
}

int MPI_Recv(void* buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
             MPI_Status* status) {
  return record(__func__, source, count, PMPI_Recv, buf, count, datatype, source, tag, comm,
                status);
}

int MPI_Sendrecv(const void* sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                 void* recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag,
                 MPI_Comm comm, MPI_Status* status) {
  return record(__func__, dest, sendcount, PMPI_Sendrecv, sendbuf, sendcount, sendtype, dest,
                sendtag, recvbuf, recvcount, recvtype, source, recvtag, comm, status);
}

int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request* request) {
  return record(__func__, dest, count, PMPI_Isend, buf, count, datatype, dest, tag, comm, request);
}

int MPI_Irecv(void* buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request* request) {
  return record(__func__, source, count, PMPI_Irecv, buf, count, datatype, source, tag, comm,
                request);
}

int MPI_Wait(MPI_Request* request, MPI_Status* status) {
  return record(__func__, -1, 1, PMPI_Wait, request, status);
}

int MPI_Waitall(int count, MPI_Request* array_of_requests, MPI_Status* array_of_statuses) {
  return record(__func__, -1, count, PMPI_Waitall, count, array_of_requests, array_of_statuses);
}

int MPI_Allreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm) {
  return record(__func__, -1, count, PMPI_Allreduce, sendbuf, recvbuf, count, datatype, op, comm);
}

int MPI_Barrier(MPI_Comm comm) { return record(__func__, -1, 0, PMPI_Barrier, comm); }

int MPI_Finalize() {
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) std::printf("result floor_calls %zu\n", tcmpi::bench::recorded);
  return PMPI_Finalize();
}
