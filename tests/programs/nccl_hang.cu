// Under mpirun, rank 1 skips the fourth of five allreduces, and goes on to MPI_Barrier.
#include <mpi.h>
#include <nccl.h>

#include <cstdlib>
#include <string>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 0;
  int gpus = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (cudaGetDeviceCount(&gpus) != 0 || cudaSetDevice(rank % gpus) != 0) return 1;
  // NCCL lets ranks share a GPU only where it takes them to be on different hosts.
  if (size > gpus) setenv("NCCL_HOSTID", std::to_string(rank).c_str(), 1);
  ncclUniqueId id{};
  if (rank == 0) ncclGetUniqueId(&id);
  MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
  ncclComm_t world = nullptr;
  cudaStream_t stream = nullptr;
  float* values = nullptr;
  if (ncclCommInitRank(&world, size, id, rank) != 0 || cudaStreamCreate(&stream) != 0 ||
      cudaMalloc(&values, 1000 * sizeof(float)) != 0) {
    return 1;
  }
  for (int step = 0; step < 5; ++step) {
    if (rank == 1 && step == 3) continue;
    if (ncclAllReduce(values, values, 1000, ncclFloat, ncclSum, world, stream) != 0) return 1;
    if (cudaStreamSynchronize(stream) != 0) return 1;
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}
