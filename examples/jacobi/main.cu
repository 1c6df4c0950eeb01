// A case study in copies: Jacobi sweeps over a grid that lives on the host, or on the GPU.
#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "arrays.hpp"
#include "case_study.hpp"

namespace jacobi {

using namespace examples;

constexpr int side = 5760;  // 265 MB, far more than a GPU's cache
constexpr std::size_t points = std::size_t{side} * side;
constexpr int iterations = 30;

__global__ void relax(const double* from, double* to) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  const int at = row * side + column;
  const bool on_edge = row == 0 || column == 0 || row == side - 1 || column == side - 1;
  to[at] =
      on_edge ? from[at] : (from[at - 1] + from[at + 1] + from[at - side] + from[at + side]) / 4;
}

/// The top edge is held at 1 and the other edges at 0.
struct Grid {
  Grid() { std::fill_n(host.begin(), side, 1); }

  void upload() { copy(current.get(), host.data()); }
  void download() { copy(host.data(), current.get()); }

  void sweep() {
    relax<<<dim3(side / 64, side / 4), dim3(64, 4)>>>(current.get(), next.get());
    std::swap(current, next);
  }

  static void copy(double* to, const double* from) {
    check(cudaMemcpy(to, from, points * sizeof(double), cudaMemcpyDefault));
  }

  std::vector<double> host = std::vector<double>(points);
  CudaArray<double> current = device_array<double>(points);
  CudaArray<double> next = device_array<double>(points);
};

Outcome solve(bool copying) {
  Grid grid;
  grid.upload();
  grid.sweep();  // to warm up
  grid.download();

  const auto loop_time = time_loop(iterations, [&](int /*number*/) {
    const Range iteration("iteration");
    if (copying) {
      const Range transfer("transfer");
      grid.upload();
    }
    {
      const Range sweep("sweep");
      grid.sweep();
    }
    if (copying) {
      const Range transfer("transfer");
      grid.download();
    }
  });
  if (!copying) grid.download();
  return {loop_time, std::accumulate(grid.host.begin(), grid.host.end(), 0.0)};
}

int run(const Words& words, Place place) {
  return run_variant(words, place, "Relaxes Laplace's equation on a square by Jacobi sweeps.",
                     {{"copying", "upload the grid before each sweep, and download it after",
                       [] { return solve(true); }},
                      {"resident", "keep the grid on the GPU", [] { return solve(false); }}});
}

}  // namespace jacobi

int main(int argc, char** argv) { return examples::run_program("jacobi", argc, argv, jacobi::run); }
