// The pointwise work of an LSTM cell. A thread takes one hidden unit of one sample.
#pragma once

namespace lstm {

/// A matrix with a row for each sample. With a stride of 0, all samples share one row.
struct View {
  float* values;
  int stride;

  /// The same rows, from that column on.
  __host__ __device__ View from(int column) const { return {values + column, stride}; }

  /// The calling thread's element.
  __device__ float& own() const {
    return values[blockIdx.y * stride + blockIdx.x * blockDim.x + threadIdx.x];
  }
};

/// The four gates lie side by side in this order.
enum Gate { input_gate, forget_gate, output_gate, candidate, gates };

__device__ inline float sigmoid(float value) { return 1 / (1 + expf(-value)); }

__global__ void add(View to, View a, View b) { to.own() = a.own() + b.own(); }
__global__ void add_bias(View to, View bias) { to.own() += bias.own(); }
__global__ void multiply(View to, View a, View b) { to.own() = a.own() * b.own(); }
__global__ void apply_sigmoid(View to, View from) { to.own() = sigmoid(from.own()); }
__global__ void apply_tanh(View to, View from) { to.own() = tanhf(from.own()); }

/// All that the kernels above do for a cell, with the values in between kept in registers.
__global__ void update_cell(View output, View memory, View from_input, View from_state, View bias,
                            int hidden) {
  float sums[gates];
  for (int gate = 0; gate < gates; ++gate) {
    const int column = gate * hidden;
    sums[gate] =
        from_input.from(column).own() + from_state.from(column).own() + bias.from(column).own();
  }
  const float kept = sigmoid(sums[forget_gate]) * memory.own() +
                     sigmoid(sums[input_gate]) * tanhf(sums[candidate]);
  memory.own() = kept;
  output.own() = sigmoid(sums[output_gate]) * tanhf(kept);
}

}  // namespace lstm
