// A case study in small kernels: the forward pass of an LSTM, made faster in three steps.
#include <cmath>
#include <deque>
#include <vector>

#include "arrays.hpp"
#include "blas.hpp"
#include "case_study.hpp"
#include "kernels.hpp"

namespace lstm {

using namespace examples;

// At this size one stream is bound by the GPU and not by its launches, so more streams can help.
constexpr int hidden = 2560;
constexpr int batch = 256;
constexpr int layers = 4;
constexpr int steps = 12;  ///< the length of a sequence
constexpr int passes = 10;

/// Each variant keeps the gains of those before it.
enum Level { small, combined, streams, fused };

/// The batch at one step of a sequence.
View at_step(const CudaArray<float>& sequence, int step) {
  return {sequence.get() + step * batch * hidden, hidden};
}

class Layer {
 public:
  Layer(Level level, std::uint32_t seed)
      : level_(level),
        input_weights_(noise_array<float>(gates * hidden * hidden, seed, 4 / std::sqrt(hidden))),
        state_weights_(
            noise_array<float>(gates * hidden * hidden, seed + 1, 1 / std::sqrt(hidden))),
        bias_(noise_array<float>(gates * hidden, seed + 2)) {
    if (level >= streams) check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    check(cudaEventCreateWithFlags(&step_done_, cudaEventDisableTiming));
    check(cublasSetStream(blas_.get(), stream_));
    check(cublasSetMathMode(blas_.get(), CUBLAS_TF32_TENSOR_OP_MATH));
  }

  ~Layer() {
    cudaEventDestroy(step_done_);
    if (stream_ != nullptr) cudaStreamDestroy(stream_);
  }

  void forget() {
    check(cudaMemsetAsync(memory_.get(), 0, batch * hidden * sizeof(float), stream_));
  }

  /// Holds this layer's next cell back until the one last issued by `below` is done.
  void follow(const Layer& below) {
    if (level_ < streams) return;
    check(cudaEventRecord(below.step_done_, below.stream_));
    check(cudaStreamWaitEvent(stream_, below.step_done_));
  }

  void cell(int step, View input) {
    const View from_input{from_input_.get(), gates * hidden};
    const View from_state{from_state_.get(), gates * hidden};
    project(from_input, input_weights_.get(), input);
    project(from_state, state_weights_.get(), output(step - 1));
    if (level_ >= fused) {
      launch(update_cell, output(step), memory(), from_input, from_state, bias(), hidden);
    } else {
      update_in_pieces(output(step), from_input, from_state);
    }
  }

  /// Step -1 has the zeros that a sequence starts from.
  View output(int step) const { return at_step(outputs_, step + 1); }

 private:
  View memory() const { return {memory_.get(), hidden}; }
  View bias() const { return {bias_.get(), 0}; }

  template <class Kernel, class... Arguments>
  void launch(Kernel kernel, Arguments... arguments) {
    kernel<<<dim3(hidden / 256, batch), 256, 0, stream_>>>(arguments...);
  }

  /// Multiplies by the weights of all gates, in one GEMM or in one for each.
  void project(View to, const float* weights, View from) {
    const float one = 1;
    const float zero = 0;
    const int width = level_ >= combined ? gates * hidden : hidden;
    for (int column = 0; column < gates * hidden; column += width) {
      check(cublasSgemm(blas_.get(), CUBLAS_OP_T, CUBLAS_OP_N, width, batch, hidden, &one,
                        weights + column * hidden, hidden, from.values, from.stride, &zero,
                        to.from(column).values, to.stride));
    }
  }

  void update_in_pieces(View output, View from_input, View from_state) {
    View gate[gates];
    for (int index = 0; index < gates; ++index) {
      const int column = index * hidden;
      gate[index] = from_input.from(column);
      launch(add, gate[index], gate[index], from_state.from(column));
      launch(add_bias, gate[index], bias().from(column));
      launch(index == candidate ? apply_tanh : apply_sigmoid, gate[index], gate[index]);
    }
    launch(multiply, memory(), memory(), gate[forget_gate]);
    launch(multiply, gate[candidate], gate[candidate], gate[input_gate]);
    launch(add, memory(), memory(), gate[candidate]);
    launch(apply_tanh, output, memory());
    launch(multiply, output, output, gate[output_gate]);
  }

  Level level_;
  CudaArray<float> input_weights_;
  CudaArray<float> state_weights_;
  CudaArray<float> bias_;
  CudaArray<float> from_input_ = device_array<float>(batch * gates * hidden);
  CudaArray<float> from_state_ = device_array<float>(batch * gates * hidden);
  CudaArray<float> memory_ = device_array<float>(batch * hidden);
  CudaArray<float> outputs_ = device_array<float>((steps + 1) * batch * hidden);
  Blas blas_ = make_blas();
  cudaStream_t stream_ = nullptr;
  cudaEvent_t step_done_ = nullptr;
};

/// A cell needs only the one below it and the one before it. So with a stream for each layer, the
/// cells of a diagonal run side by side.
void forward(std::deque<Layer>& network, const CudaArray<float>& inputs, int length) {
  for (Layer& layer : network) layer.forget();
  for (int step = 0; step < length; ++step) {
    network[0].cell(step, at_step(inputs, step));
    for (int layer = 1; layer < layers; ++layer) {
      network[layer].follow(network[layer - 1]);
      network[layer].cell(step, network[layer - 1].output(step));
    }
  }
  wait_for_gpu();
}

double sum_of_squares(View output) {
  std::vector<float> values(batch * hidden);
  check(cudaMemcpy(values.data(), output.values, values.size() * sizeof(float), cudaMemcpyDefault));
  double sum = 0;
  for (const float value : values) sum += value * value;
  return sum;
}

Outcome infer(Level level) {
  const auto inputs = noise_array<float>(steps * batch * hidden, 0);
  std::deque<Layer> network;
  for (int layer = 0; layer < layers; ++layer) network.emplace_back(level, 1 + 3 * layer);
  wait_for_gpu();
  forward(network, inputs, 1);  // to warm up

  const auto loop_time = time_loop(passes, [&](int number) {
    const Range pass("pass " + std::to_string(number));
    forward(network, inputs, steps);
  });
  return {loop_time, sum_of_squares(network.back().output(steps - 1))};
}

int run(const Words& words, Place place) {
  return run_variant(
      words, place, "Runs the forward pass of an LSTM with four layers.",
      {{"small", "8 GEMMs and 17 pointwise kernels for each cell", [] { return infer(small); }},
       {"combined", "2 GEMMs, each for all four gates", [] { return infer(combined); }},
       {"streams", "as combined, with a stream for each layer", [] { return infer(streams); }},
       {"fused", "as streams, with one pointwise kernel", [] { return infer(fused); }}});
}

}  // namespace lstm

int main(int argc, char** argv) { return examples::run_program("lstm", argc, argv, lstm::run); }
