// Loops with one planted fault each, and their healthy twins, which do the same work without it.
//   gpu_faults SCENARIO planted|healthy
// The kernels do fixed arithmetic. The times in the comments are those of an H200.
#include <mpi.h>
#include <nvtx3/nvToolsExt.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <thread>
#include <vector>

#ifdef WITH_NCCL
#include <nccl.h>
#endif

#define CHECK(call)                                               \
  do {                                                            \
    if (const int result = (call); result != 0) {                 \
      std::fprintf(stderr, "%s failed with %d\n", #call, result); \
      MPI_Abort(MPI_COMM_WORLD, 1);                               \
    }                                                             \
  } while (false)

__device__ void work_on(float* values, int count, int rounds) {
  for (int at = blockIdx.x * blockDim.x + threadIdx.x; at < count; at += gridDim.x * blockDim.x) {
    float value = values[at];
#pragma unroll 50
    for (int round = 0; round < rounds; ++round) value = value * 0.999F + 0.5F;
    values[at] = value;
  }
}

__global__ void process(float* values, int count, int rounds) { work_on(values, count, rounds); }
__global__ void prepare(float* values, int count, int rounds) { work_on(values, count, rounds); }
__global__ void relax(float* values, int count, int rounds) { work_on(values, count, rounds); }
__global__ void finish(float* values, int count, int rounds) { work_on(values, count, rounds); }

namespace {

constexpr int block_size = 256;
constexpr int rounds_per_us = 120;  ///< of a full grid with one value for each thread
constexpr int upload_count = 8 << 20;
constexpr std::size_t upload_bytes = upload_count * sizeof(float);

int rank = 0;
int full_grid = 0;
int full_count = 0;  ///< the threads of a full grid

float* device_values(int count) {
  float* values = nullptr;
  CHECK(cudaMalloc(&values, count * sizeof(float)));
  CHECK(cudaMemset(values, 0, count * sizeof(float)));
  CHECK(cudaDeviceSynchronize());
  return values;
}

float* pinned_upload() {
  float* values = nullptr;
  CHECK(cudaMallocHost(&values, upload_bytes));
  std::memset(values, 0, upload_bytes);
  return values;
}

cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream = nullptr;
  CHECK(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

cudaEvent_t new_event() {
  cudaEvent_t event = nullptr;
  CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return event;
}

/// Warms up with one iteration outside any range. The others are timed.
template <class Iteration>
void run_loop(int iterations, Iteration iteration) {
  iteration();
  CHECK(cudaDeviceSynchronize());
  MPI_Barrier(MPI_COMM_WORLD);
  nvtxRangePushA("loop");
  const auto start = std::chrono::steady_clock::now();
  for (int done = 0; done < iterations; ++done) {
    nvtxRangePushA("iteration");
    iteration();
    nvtxRangePop();
  }
  CHECK(cudaDeviceSynchronize());
  const std::chrono::nanoseconds time = std::chrono::steady_clock::now() - start;
  nvtxRangePop();
  CHECK(cudaGetLastError());
  if (rank == 0) std::printf("loop_ns=%lld\n", static_cast<long long>(time.count()));
}

/// Uploads from pinned memory into one buffer while the kernel works on the other.
void upload_behind_kernels(int iterations, int rounds) {
  struct Buffer {
    float* values = device_values(upload_count);
    cudaEvent_t filled = new_event();
    cudaEvent_t used = new_event();
  };
  const float* host = pinned_upload();
  const cudaStream_t uploads = new_stream();
  const cudaStream_t kernels = new_stream();
  Buffer buffer;
  Buffer other;
  run_loop(iterations, [&] {
    CHECK(cudaStreamWaitEvent(uploads, buffer.used));
    CHECK(cudaMemcpyAsync(buffer.values, host, upload_bytes, cudaMemcpyHostToDevice, uploads));
    CHECK(cudaEventRecord(buffer.filled, uploads));
    CHECK(cudaStreamWaitEvent(kernels, buffer.filled));
    process<<<full_grid, block_size, 0, kernels>>>(buffer.values, upload_count, rounds);
    CHECK(cudaEventRecord(buffer.used, kernels));
    std::swap(buffer, other);
  });
}

void pageable_copies(bool planted) {
  constexpr int iterations = 30;
  constexpr int rounds = 5000;  // 1.5 ms
  if (!planted) return upload_behind_kernels(iterations, rounds);
  const std::vector<float> host(upload_count, 1);
  float* values = device_values(upload_count);
  const cudaStream_t stream = new_stream();
  run_loop(iterations, [&] {
    CHECK(cudaMemcpyAsync(values, host.data(), upload_bytes, cudaMemcpyHostToDevice, stream));
    process<<<full_grid, block_size, 0, stream>>>(values, upload_count, rounds);
  });
}

void blocking_copies(bool planted) {
  constexpr int iterations = 100;
  constexpr int rounds = 3000;  // 0.9 ms, a little longer than the copy
  if (!planted) return upload_behind_kernels(iterations, rounds);
  const float* host = pinned_upload();
  float* values = device_values(upload_count);
  run_loop(iterations, [&] {
    CHECK(cudaMemcpy(values, host, upload_bytes, cudaMemcpyHostToDevice));
    process<<<full_grid, block_size>>>(values, upload_count, rounds);
  });
}

/// About 15 us.
void work_on_host() {
  static volatile double kept = 0;
  double value = kept;
  for (int round = 0; round < 6000; ++round) value = value * 0.999 + 0.5;
  kept = value;
}

void synchronisation(bool planted) {
  float* values = device_values(full_count);
  const cudaStream_t stream = new_stream();
  run_loop(100, [&] {
    for (int kernel = 0; kernel < 20; ++kernel) {
      process<<<full_grid, block_size, 0, stream>>>(values, full_count, 3300);  // 30 us
      if (planted) CHECK(cudaDeviceSynchronize());
      work_on_host();
    }
  });
}

/// A kernel of 0.5 ms that needs an eighth of the GPU, and no other kernel's results.
struct Task {
  static constexpr int blocks = 16;
  static constexpr int count = blocks * block_size;

  void launch() const { process<<<blocks, block_size, 0, stream>>>(values, count, 240'000); }

  float* values = device_values(count);
  cudaStream_t stream = nullptr;
};

void one_stream(bool planted) {
  std::array<Task, 8> tasks;
  const cudaStream_t shared = new_stream();
  for (Task& task : tasks) task.stream = planted ? shared : new_stream();
  run_loop(40, [&] {
    for (const Task& task : tasks) task.launch();
    CHECK(cudaDeviceSynchronize());
  });
}

void default_stream(bool planted) {
  std::array<Task, 8> tasks;
  for (Task& task : tasks)
    task.stream = new_stream(planted ? cudaStreamDefault : cudaStreamNonBlocking);
  float* flag = device_values(1);
  run_loop(40, [&] {
    for (const Task& task : tasks) {
      CHECK(cudaMemsetAsync(flag, 0, sizeof(float), cudaStreamLegacy));
      task.launch();
    }
    CHECK(cudaDeviceSynchronize());
  });
}

void tiny_kernels(bool planted) {
  constexpr int rounds = 25'000;  // 0.2 ms in one kernel
  const int kernels = planted ? 500 : 1;
  float* values = device_values(full_count);
  const cudaStream_t stream = new_stream();
  run_loop(36, [&] {
    for (int kernel = 0; kernel < kernels; ++kernel) {
      process<<<full_grid, block_size, 0, stream>>>(values, full_count, rounds / kernels);
    }
  });
}

void small_grids(bool planted) {
  const int blocks = planted ? 8 : full_grid;
  float* values = device_values(full_count);
  const cudaStream_t stream = new_stream();
  run_loop(12, [&] {
    process<<<blocks, block_size, 0, stream>>>(values, full_count, 500 * rounds_per_us);
    CHECK(cudaDeviceSynchronize());
  });
}

#ifdef WITH_NCCL
void slow_kernel(bool planted) {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  ncclUniqueId id{};
  if (rank == 0) CHECK(ncclGetUniqueId(&id));
  MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
  ncclComm_t world = nullptr;
  CHECK(ncclCommInitRank(&world, size, id, rank));

  const int relax_us = planted && rank == 1 ? 20'000 : 4000;
  float* values = device_values(full_count);
  const cudaStream_t stream = new_stream();
  run_loop(10, [&] {
    prepare<<<full_grid, block_size, 0, stream>>>(values, full_count, 300 * rounds_per_us);
    relax<<<full_grid, block_size, 0, stream>>>(values, full_count, relax_us * rounds_per_us);
    finish<<<full_grid, block_size, 0, stream>>>(values, full_count, 300 * rounds_per_us);
    CHECK(ncclAllReduce(values, values, 256, ncclFloat, ncclSum, world, stream));
  });
  CHECK(ncclCommDestroy(world));
}
#endif

// In the next four, `relax` takes three times as long where that is planted. They differ in how the
// host comes to wait for it, which a replay has to follow.
void launch_relax(float* values, bool planted, cudaStream_t stream) {
  relax<<<full_grid, block_size, 0, stream>>>(values, full_count,
                                              (planted ? 300 : 100) * rounds_per_us);
}

void full_queue(bool planted) {
  float* values = device_values(full_count);
  const cudaStream_t stream = new_stream();
  run_loop(10, [&] {
    for (int launch = 0; launch < 300; ++launch) launch_relax(values, planted, stream);
  });
}

void queries(bool planted) {
  float* values = device_values(full_count);
  const cudaStream_t stream = new_stream();
  run_loop(20, [&] {
    for (int launch = 0; launch < 20; ++launch) launch_relax(values, planted, stream);
    while (cudaStreamQuery(stream) == cudaErrorNotReady)
      std::this_thread::sleep_for(std::chrono::microseconds(20));
  });
}

void graph(bool planted) {
  float* values = device_values(2 * full_count);
  const cudaStream_t stream = new_stream();
  const cudaStream_t branch = new_stream();
  const cudaEvent_t event = new_event();
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  prepare<<<full_grid, block_size, 0, stream>>>(values, full_count, 50 * rounds_per_us);
  CHECK(cudaEventRecord(event, stream));
  CHECK(cudaStreamWaitEvent(branch, event));
  process<<<1, block_size, 0, branch>>>(values + full_count, block_size, 1000);
  CHECK(cudaEventRecord(event, branch));
  launch_relax(values, planted, stream);
  CHECK(cudaStreamWaitEvent(stream, event));
  finish<<<full_grid, block_size, 0, stream>>>(values, full_count, 50 * rounds_per_us);
  cudaGraph_t captured = nullptr;
  cudaGraphExec_t ready = nullptr;
  CHECK(cudaStreamEndCapture(stream, &captured));
  CHECK(cudaGraphInstantiate(&ready, captured));
  run_loop(20, [&] {
    for (int launch = 0; launch < 10; ++launch) CHECK(cudaGraphLaunch(ready, stream));
    CHECK(cudaStreamSynchronize(stream));
  });
}

void helper_thread(bool planted) {
  float* values = device_values(full_count);
  const cudaStream_t stream = new_stream();
  int gpu = 0;
  CHECK(cudaGetDevice(&gpu));
  run_loop(20, [&] {
    prepare<<<full_grid, block_size, 0, stream>>>(values, full_count, 1000 * rounds_per_us);
    nvtxRangePushA("backward");
    std::thread([&] {
      CHECK(cudaSetDevice(gpu));
      for (int launch = 0; launch < 20; ++launch) launch_relax(values, planted, stream);
    }).join();
    nvtxRangePop();
    CHECK(cudaStreamSynchronize(stream));
  });
}

const std::map<std::string, void (*)(bool)> scenarios = {
    {"pageable_copies", pageable_copies},
    {"blocking_copies", blocking_copies},
    {"synchronisation", synchronisation},
    {"one_stream", one_stream},
    {"default_stream", default_stream},
    {"tiny_kernels", tiny_kernels},
    {"small_grids", small_grids},
    {"full_queue", full_queue},
    {"queries", queries},
    {"graph", graph},
    {"helper_thread", helper_thread},
#ifdef WITH_NCCL
    {"slow_kernel", slow_kernel},
#endif
};

void choose_gpu() {
  // With the usual 8 hardware queues, 9 streams would not all be independent.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
  int gpus = 0;
  int processors = 0;
  CHECK(cudaGetDeviceCount(&gpus));
  CHECK(cudaSetDevice(rank % gpus));
  CHECK(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, rank % gpus));
  full_grid = 8 * processors;
  full_count = full_grid * block_size;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string state = argc == 3 ? argv[2] : "";
  if ((state != "planted" && state != "healthy") || scenarios.count(argv[1]) == 0) {
    std::fputs("usage: gpu_faults SCENARIO planted|healthy, where SCENARIO is one of\n", stderr);
    for (const auto& scenario : scenarios) std::fprintf(stderr, "  %s\n", scenario.first.c_str());
    return 2;
  }
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  choose_gpu();
  scenarios.at(argv[1])(state == "planted");
  MPI_Finalize();
}
