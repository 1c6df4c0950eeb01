// A network with one hidden layer, trained by gradient descent on the squared error.
#pragma once

#include "arrays.hpp"

namespace training {

using namespace examples;

constexpr int samples = 4096;  ///< in a batch
constexpr int features = 16;
constexpr int units = 224 * 224;
constexpr float input_scale = 1.0F / 4;     ///< 1 / sqrt(features)
constexpr float output_scale = 1.0F / 224;  ///< 1 / sqrt(units)
constexpr float rate = 2.0F / samples;

constexpr int block_size = 256;
constexpr int slice = 128;  ///< the samples that one thread takes through its hidden unit

struct Batch {
  float inputs[samples][features];
  float targets[samples];
};

struct State {
  Batch batch;
  float activations[samples][units];
  float errors[samples];
  float loss;
};

__device__ inline int own_unit() { return blockIdx.x * block_size + threadIdx.x; }
__device__ inline int first_sample() { return blockIdx.y * slice; }

__global__ void activate(State* state, const float* hidden_weights) {
  float weights[features];
  for (int f = 0; f < features; ++f) weights[f] = hidden_weights[f * units + own_unit()];
  for (int s = first_sample(); s < first_sample() + slice; ++s) {
    float sum = 0;
    for (int f = 0; f < features; ++f) sum += weights[f] * state->batch.inputs[s][f];
    state->activations[s][own_unit()] = tanhf(input_scale * sum);
  }
}

/// One warp for each sample.
__global__ void predict(State* state, const float* output_weights) {
  const int s = blockIdx.x * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int u = threadIdx.x; u < units; u += 32) sum += output_weights[u] * state->activations[s][u];
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_down_sync(~0U, sum, lanes);
  if (threadIdx.x != 0) return;
  const float error = output_scale * sum - state->batch.targets[s];
  state->errors[s] = error;
  atomicAdd(&state->loss, error * error / samples);
}

__global__ void update_hidden(const State* state, float* hidden_weights,
                              const float* output_weights) {
  float gradient[features] = {};
  for (int s = first_sample(); s < first_sample() + slice; ++s) {
    const float activation = state->activations[s][own_unit()];
    const float slope = state->errors[s] * (1 - activation * activation);
    for (int f = 0; f < features; ++f) gradient[f] += slope * state->batch.inputs[s][f];
  }
  const float step = -rate * input_scale * output_scale * output_weights[own_unit()];
  for (int f = 0; f < features; ++f) {
    atomicAdd(&hidden_weights[f * units + own_unit()], step * gradient[f]);
  }
}

__global__ void update_output(const State* state, float* output_weights) {
  float gradient = 0;
  for (int s = first_sample(); s < first_sample() + slice; ++s) {
    gradient += state->errors[s] * state->activations[s][own_unit()];
  }
  atomicAdd(&output_weights[own_unit()], -rate * output_scale * gradient);
}

class Model {
 public:
  void upload(const Batch& batch) {
    check(cudaMemcpyAsync(&state_.get()->batch, &batch, sizeof batch, cudaMemcpyDefault));
  }

  /// Learns from the uploaded batch, and waits for its loss.
  float step() {
    State* state = state_.get();
    const dim3 grid(units / block_size, samples / slice);
    check(cudaMemsetAsync(&state->loss, 0, sizeof(float)));
    activate<<<grid, block_size>>>(state, hidden_weights_.get());
    predict<<<samples / 4, dim3(32, 4)>>>(state, output_weights_.get());
    update_hidden<<<grid, block_size>>>(state, hidden_weights_.get(), output_weights_.get());
    update_output<<<grid, block_size>>>(state, output_weights_.get());
    check(cudaMemcpyAsync(loss_.get(), &state->loss, sizeof(float), cudaMemcpyDefault));
    check(cudaStreamSynchronize(nullptr));
    return loss_[0];
  }

 private:
  CudaArray<State> state_ = device_array<State>(1);
  CudaArray<float> hidden_weights_ = noise_array<float>(features * units, 1);
  CudaArray<float> output_weights_ = noise_array<float>(units, 2);
  CudaArray<float> loss_ = pinned_array<float>(1);
};

}  // namespace training
