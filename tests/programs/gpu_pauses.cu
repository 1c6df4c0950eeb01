// GPU work before, in and after the stretches that the program marks.
#include <cuda_profiler_api.h>
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <initializer_list>

__device__ void spin(unsigned long long nanoseconds) {
  unsigned long long start = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  for (unsigned long long now = start; now - start < nanoseconds;) {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  }
}

__global__ void before_start() {}
__global__ void before_range() {}
__global__ void in_range() { spin(10'000'000); }
__global__ void after_range() {}
__global__ void after_stop() {}

void launch(void (*kernel)(), int count) {
  for (int launched = 0; launched < count; ++launched) kernel<<<1, 1>>>();
}

int main() {
  // Loading a kernel on its first launch would wait for those that are running.
  cudaFuncAttributes ignored{};
  for (const auto kernel : {before_start, before_range, in_range, after_range, after_stop}) {
    cudaFuncGetAttributes(&ignored, kernel);
  }
  launch(before_start, 3);
  cudaDeviceSynchronize();
  cudaProfilerStart();
  launch(before_range, 4);
  cudaDeviceSynchronize();
  nvtxRangePushA("step");
  launch(in_range, 5);  // most of these start after the range has closed
  nvtxRangePop();
  launch(after_range, 6);
  cudaDeviceSynchronize();
  cudaProfilerStop();
  launch(after_stop, 5000);
  return cudaDeviceSynchronize();
}
