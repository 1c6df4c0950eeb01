#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <memory>

#include "cuda_check.hpp"

namespace examples {

template <class Value>
using CudaArray = std::unique_ptr<Value[], cudaError_t (*)(void*)>;

/// Filled with zeros.
template <class Value>
CudaArray<Value> device_array(std::size_t count) {
  Value* values = nullptr;
  check(cudaMalloc(&values, count * sizeof(Value)));
  CudaArray<Value> array(values, cudaFree);
  check(cudaMemset(values, 0, count * sizeof(Value)));
  return array;
}

template <class Value>
CudaArray<Value> pinned_array(std::size_t count) {
  Value* values = nullptr;
  check(cudaMallocHost(&values, count * sizeof(Value)));
  return {values, cudaFreeHost};
}

/// A number in [-1, 1) that looks random, and is the same on the host and the device.
__host__ __device__ inline float noise(std::uint32_t seed, std::uint32_t index) {
  std::uint32_t bits = index + seed * 0x85ebca6bU;
  for (int round = 0; round < 3; ++round) bits = (bits ^ (bits >> 15)) * 0x9e3779b1U;
  return static_cast<float>(bits >> 8) / (1 << 23) - 1;
}

template <class Value>
__global__ void fill_with_noise(Value* values, unsigned count, std::uint32_t seed, float scale) {
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at < count) values[at] = scale * noise(seed, at);
}

/// On the device. Element `i` is `scale * noise(seed, i)`.
template <class Value>
CudaArray<Value> noise_array(unsigned count, std::uint32_t seed, float scale = 1) {
  CudaArray<Value> array = device_array<Value>(count);
  fill_with_noise<<<(count + 255) / 256, 256>>>(array.get(), count, seed, scale);
  return array;
}

}  // namespace examples
