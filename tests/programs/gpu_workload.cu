// GPU work whose every property is known, for the tests to find again in the recording.
#include <cuda.h>
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#define CHECK(call)                                         \
  if ((call) != 0) {                                        \
    std::fprintf(stderr, "line %d has failed\n", __LINE__); \
    std::exit(1);                                           \
  }

__device__ void spin(unsigned long long nanoseconds) {
  unsigned long long start = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  for (unsigned long long now = start; now - start < nanoseconds;) {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  }
}

__global__ void spin_20ms() { spin(20'000'000); }
__global__ void beside_it() { spin(5'000'000); }
__global__ void after_the_event() {}
__global__ void clustered() {}
__global__ void by_driver() {}
__global__ void in_graph() {}
__global__ void from_thread() {}
__global__ void tiny() {}
__global__ void after_reset() {}

template <int count>
__global__ void shaped(float* out) {
  __shared__ float fixed[count];
  extern __shared__ float sized[];
  fixed[threadIdx.x] = sized[threadIdx.x] = threadIdx.y;
  __syncthreads();
  *out = fixed[count - 1 - threadIdx.x] + sized[0];
}

void copies(void* device) {
  std::vector<char> pageable(3000);
  void* pinned = nullptr;
  CHECK(cudaMallocHost(&pinned, 4000));
  CHECK(cudaMemcpy(device, pageable.data(), 1000, cudaMemcpyHostToDevice));
  CHECK(cudaMemcpyAsync(device, pinned, 2000, cudaMemcpyHostToDevice));
  CHECK(cudaMemcpyAsync(pageable.data(), device, 3000, cudaMemcpyDeviceToHost));
  CHECK(cudaMemcpyAsync(pinned, device, 4000, cudaMemcpyDeviceToHost));
  CHECK(cudaMemcpyAsync(static_cast<char*>(device) + 8192, device, 5000, cudaMemcpyDeviceToDevice));
  CHECK(cudaMemset(device, 0, 6000));
  CHECK(cudaDeviceSynchronize());
}

void two_streams() {
  cudaStream_t first = nullptr;
  cudaStream_t second = nullptr;
  cudaEvent_t event = nullptr;
  cudaFuncAttributes loaded{};  // loading a kernel later would wait for the running one
  CHECK(cudaFuncGetAttributes(&loaded, beside_it));
  CHECK(cudaFuncGetAttributes(&loaded, after_the_event));
  CHECK(cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking));
  CHECK(cudaStreamCreate(&second));
  CHECK(cudaEventCreate(&event));
  nvtxRangePushA("launch only");
  spin_20ms<<<1, 1, 0, first>>>();
  nvtxRangePop();
  CHECK(cudaEventRecord(event, first));
  beside_it<<<1, 1, 0, second>>>();
  CHECK(cudaStreamWaitEvent(second, event));
  after_the_event<<<1, 1, 0, second>>>();
  CHECK(cudaEventSynchronize(event));
  CHECK(cudaStreamSynchronize(second));
}

void graph() {
  cudaStream_t stream = nullptr;
  cudaGraph_t captured = nullptr;
  cudaGraphExec_t runnable = nullptr;
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int node = 0; node < 3; ++node) in_graph<<<1, 1, 0, stream>>>();
  CHECK(cudaStreamEndCapture(stream, &captured));
  CHECK(cudaGraphInstantiate(&runnable, captured));
  for (int replay = 0; replay < 2; ++replay) CHECK(cudaGraphLaunch(runnable, stream));
}

void in_clusters() {
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config{dim3(8), dim3(32), 0, nullptr, &cluster, 1};
  CHECK(cudaLaunchKernelEx(&config, clustered));
}

void by_the_driver() {
  cudaFunction_t function = nullptr;
  CHECK(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(by_driver)));
  CHECK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
}

void describe() {
  cudaDeviceProp properties{};
  cudaFuncAttributes attributes{};
  CHECK(cudaGetDeviceProperties(&properties, 0));
  CHECK(cudaFuncGetAttributes(&attributes, shaped<256>));
  std::printf("registers=%d capability=%d multiprocessors=%d uuid=", attributes.numRegs,
              properties.major * 10 + properties.minor, properties.multiProcessorCount);
  for (const char byte : properties.uuid.bytes) std::printf("%02x", byte & 0xff);
  std::printf("\n");
  if (properties.major >= 9) in_clusters();
}

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  if (mode == "many") {
    for (int launch = 0; launch < 300'000; ++launch) tiny<<<1, 1>>>();
    return cudaDeviceSynchronize();
  }
  if (mode == "crash") {
    tiny<<<1, 1>>>();
    CHECK(cudaDeviceSynchronize());
    std::this_thread::sleep_for(std::chrono::seconds(1));
    std::abort();
  }
  void* device = nullptr;
  CHECK(cudaMalloc(&device, 16384));
  describe();
  shaped<256><<<dim3(5, 3, 2), dim3(16, 4, 2), 512>>>(static_cast<float*>(device));
  copies(device);
  two_streams();
  graph();
  by_the_driver();
  std::thread([] { from_thread<<<1, 1>>>(); }).join();
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaDeviceReset());
  after_reset<<<1, 1>>>();
  return cudaDeviceSynchronize();
}
