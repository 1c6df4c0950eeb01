// The ranks meet once, and sleep for ten minutes: rank 0 outside MPI, the others inside a call.
// A rank that waited for a message instead would keep a core busy.
#include <mpi.h>
#include <unistd.h>

namespace {

void nap(void* /*in*/, void* /*in_out*/, int* /*count*/, MPI_Datatype* /*type*/) { sleep(600); }

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Op slow = MPI_OP_NULL;
  MPI_Op_create(nap, 1, &slow);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) {
    nap(nullptr, nullptr, nullptr, nullptr);
  } else {
    int result = 0;
    MPI_Reduce_local(&rank, &result, 1, MPI_INT, slow);
  }
  MPI_Finalize();
}
