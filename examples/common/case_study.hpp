#pragma once

#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <string>
#include <vector>

#include "cuda_check.hpp"
#include "program.hpp"

namespace examples {

/// An NVTX range that lasts as long as the object.
struct Range {
  explicit Range(const std::string& name) { nvtxRangePushA(name.c_str()); }
  ~Range() { nvtxRangePop(); }
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
};

/// Throws if a launch or the work itself has failed.
inline void wait_for_gpu() {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

/// Calls `iteration(1)` to `iteration(count)` in the range `loop`, which starts and ends with an
/// idle GPU, and returns how long that took.
template <class Iteration>
std::chrono::nanoseconds time_loop(int count, Iteration iteration) {
  wait_for_gpu();
  const Range loop("loop");
  const auto start = std::chrono::steady_clock::now();
  for (int number = 1; number <= count; ++number) iteration(number);
  wait_for_gpu();
  return std::chrono::steady_clock::now() - start;
}

struct Outcome {
  std::chrono::nanoseconds loop_time;
  double checksum;
};

struct Variant {
  const char* name;
  const char* help;
  Outcome (*run)();
};

/// Runs the variant that the one word names on this rank's GPU, and prints its outcome.
int run_variant(const Words& words, Place place, const char* purpose,
                const std::vector<Variant>& variants);

}  // namespace examples
