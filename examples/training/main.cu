// A case study in feeding a GPU: a training loop whose batches take longer to make than to learn.
#include <cmath>
#include <future>
#include <vector>

#include "case_study.hpp"
#include "model.hpp"

namespace training {

constexpr int batches = 32;
constexpr int readings = 3;  ///< that are pooled into one input

/// A reading of a simulated sensor, normally distributed.
double reading(int seed, int index) {
  const double radius = std::sqrt(-2 * std::log((1.0 - noise(seed, 2 * index)) / 2));
  return radius * std::cos(M_PI * noise(seed, 2 * index + 1));
}

/// Makes the inputs, and the targets that go with them, without a CUDA call.
void prepare(Batch* batch, int number) {
  int index = 0;
  for (int s = 0; s < samples; ++s) {
    for (float& input : batch->inputs[s]) {
      double sum = 0;
      for (int taken = 0; taken < readings; ++taken) sum += reading(100 + number, index++);
      input = sum / std::sqrt(readings);
    }
    batch->targets[s] = std::sin(batch->inputs[s][0]) + batch->inputs[s][1] / 2;
  }
}

/// Gives batches 0 to `batches` in order, in pinned memory. Each lasts until the next is asked for.
class Loader {
 public:
  /// Without workers, a batch is prepared when it is asked for.
  explicit Loader(int workers)
      : workers_(workers), slots_(pinned_array<Batch>(workers + 1)), ready_(batches + 1) {
    for (int number = 0; number < workers; ++number) start(number);
  }

  const Batch& load(int number) {
    if (workers_ == 0) {
      prepare(slot(number), number);
    } else {
      start(number + workers_);
      ready_[number].get();
    }
    return *slot(number);
  }

 private:
  Batch* slot(int number) { return &slots_[number % (workers_ + 1)]; }

  void start(int number) {
    if (number > batches) return;
    ready_[number] = std::async(std::launch::async, prepare, slot(number), number);
  }

  int workers_;
  CudaArray<Batch> slots_;
  std::vector<std::future<void>> ready_;
};

Outcome train(int workers) {
  Model model;
  Loader loader(workers);
  model.upload(loader.load(0));
  float loss = model.step();  // to warm up

  const auto loop_time = time_loop(batches, [&](int number) {
    const Range batch("Batch " + std::to_string(number));
    {
      const Range load("load");
      model.upload(loader.load(number));
    }
    const Range step("step");
    loss = model.step();
  });
  return {loop_time, loss};
}

int run(const Words& words, Place place) {
  return run_variant(
      words, place, "Trains a small network on batches that the CPU prepares.",
      {{"serial", "the main thread prepares each batch when it is due", [] { return train(0); }},
       {"prefetched", "8 threads prepare batches ahead; give mpirun --bind-to none",
        [] { return train(8); }}});
}

}  // namespace training

int main(int argc, char** argv) {
  return examples::run_program("training", argc, argv, training::run);
}
