// A case study in Tensor Cores: what the type and the size of a matrix product let cuBLAS use.
#include <cuda_fp16.h>

#include <cmath>

#include "arrays.hpp"
#include "blas.hpp"
#include "case_study.hpp"

namespace gemm {

using namespace examples;

constexpr int iterations = 50;
constexpr std::uint32_t seed_of_a = 1;
constexpr std::uint32_t seed_of_b = 2;

/// Returns an element of the product, and throws unless the host computes the same.
template <class Value>
double checked_element(const Value* product, int size, int row, int column) {
  const auto rounded = [](float value) { return static_cast<float>(static_cast<Value>(value)); };
  double expected = 0;
  for (int k = 0; k < size; ++k) {
    expected +=
        rounded(noise(seed_of_a, row + k * size)) * rounded(noise(seed_of_b, k + column * size));
  }
  Value element;
  check(cudaMemcpy(&element, product + row + column * size, sizeof element, cudaMemcpyDefault));
  const double found = static_cast<float>(element);
  if (std::abs(found - expected) < 0.1) return found;  // fp16 has steps of 1/16 near 100
  throw std::runtime_error("the product has " + std::to_string(found) + " in place of " +
                           std::to_string(expected));
}

template <class Value>
Outcome multiply(cudaDataType type, int size) {
  const auto a = noise_array<Value>(size * size, seed_of_a);
  const auto b = noise_array<Value>(size * size, seed_of_b);
  const auto c = device_array<Value>(size * size);
  const Blas blas = make_blas();
  const auto product = [&] {
    const float one = 1;
    const float zero = 0;
    check(cublasGemmEx(blas.get(), CUBLAS_OP_N, CUBLAS_OP_N, size, size, size, &one, a.get(), type,
                       size, b.get(), type, size, &zero, c.get(), type, size, CUBLAS_COMPUTE_32F,
                       CUBLAS_GEMM_DEFAULT));
  };
  product();  // to warm up

  const auto loop_time = time_loop(iterations, [&](int /*number*/) {
    const Range iteration("iteration");
    product();
  });
  double checksum = 0;
  for (const int row : {0, size / 2, size - 1}) {
    checksum += checked_element(c.get(), size, row, size - 1 - row);
  }
  return {loop_time, checksum};
}

int run(const Words& words, Place place) {
  return run_variant(words, place, "Multiplies square matrices with cuBLAS.",
                     {{"fp32", "single precision without TF32, 4096 rows",
                       [] { return multiply<float>(CUDA_R_32F, 4096); }},
                      {"unaligned", "half precision, 4095 rows",
                       [] { return multiply<__half>(CUDA_R_16F, 4095); }},
                      {"aligned", "half precision, 4096 rows",
                       [] { return multiply<__half>(CUDA_R_16F, 4096); }}});
}

}  // namespace gemm

int main(int argc, char** argv) { return examples::run_program("gemm", argc, argv, gemm::run); }
