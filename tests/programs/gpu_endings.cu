// gpu_endings idle|busy|stuck      launches kernels until it is killed
//   idle   it waits for each kernel
//   busy   it waits for the one before, so that the GPU always has work
//   stuck  it ends on a kernel that never does
// Each MPI_Barrier comes after one more kernel has finished.
#include <mpi.h>

#include <cstdio>
#include <string>

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

int main(int argc, char** argv) {
  constexpr long long millisecond = 2'000'000;
  constexpr int steps_until_ready = 1500;
  const std::string manner = argv[1];
  MPI_Init(&argc, &argv);
  cudaEvent_t done[2];
  for (cudaEvent_t& event : done) cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  for (int step = 0;; ++step) {
    const bool is_ready = step == steps_until_ready;
    spin<<<1, 1>>>(is_ready && manner == "stuck" ? 30'000 * millisecond : millisecond);
    cudaEventRecord(done[step % 2]);
    if (is_ready) {
      std::puts("ready");
      std::fflush(stdout);
    }
    if (manner == "busy" && step == 0) continue;
    if (cudaEventSynchronize(done[(manner == "busy" ? step - 1 : step) % 2]) != 0) return 1;
    MPI_Barrier(MPI_COMM_WORLD);
  }
}
