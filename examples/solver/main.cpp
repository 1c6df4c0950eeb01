// A Jacobi solver with a halo exchange and a residual allreduce. It knows nothing of tcmpi.
#include <mpi.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <stdexcept>

#include "options.hpp"
#include "slab.hpp"

#ifdef SOLVER_HAS_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace solver {
namespace {

/// An NVTX range, where the build has NVTX.
struct Phase {
#ifdef SOLVER_HAS_NVTX
  explicit Phase(const char* name) { nvtxRangePushA(name); }
  ~Phase() { nvtxRangePop(); }
#else
  explicit Phase(const char* /*name*/) {}
#endif
  Phase(const Phase&) = delete;
  Phase& operator=(const Phase&) = delete;
};

struct Place {
  int rank = 0;
  int size = 0;
};

/// The number of rows that `rank` gets.
int rows_of(int rank, int ranks, const Options& options) {
  const int slow_rank = options.slow_rank.value_or(ranks / 2);
  if (slow_rank >= ranks) throw std::invalid_argument("--slow-rank is not a rank of this job");
  const auto first_row = [&](int of) {
    const double before = of + (of > slow_rank ? options.weight - 1 : 0);
    return static_cast<int>(std::lround(options.size * before / (ranks + options.weight - 1)));
  };
  const int rows = first_row(rank + 1) - first_row(rank);
  if (rows < 3) throw std::invalid_argument("--size leaves a rank fewer than 3 rows");
  return rows;
}

/// This rank's GPU, or -1 unless every rank has one.
int choose_gpu(bool cpu_only) {
  const int gpus = cpu_only ? 0 : count_gpus();
  int fewest = 0;
  MPI_Allreduce(&gpus, &fewest, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  if (gpus == 0 || fewest == 0) return -1;
  MPI_Comm node = MPI_COMM_NULL;
  int on_node = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &on_node);
  MPI_Comm_free(&node);
  return on_node % gpus;
}

/// Returns the residual.
double iterate(Slab& slab, Place place, int width, bool overlap) {
  const Phase iteration("iteration");
  const std::array<int, 2> neighbours{place.rank > 0 ? place.rank - 1 : MPI_PROC_NULL,
                                      place.rank + 1 < place.size ? place.rank + 1 : MPI_PROC_NULL};
  std::array<MPI_Request, 4> requests{};
  const auto post_halos = [&] {
    for (const Side side : {top, bottom}) {
      MPI_Irecv(slab.incoming(side), width, MPI_DOUBLE, neighbours[side], 1 - side, MPI_COMM_WORLD,
                &requests[side]);
    }
    for (const Side side : {top, bottom}) {
      MPI_Isend(slab.outgoing(side), width, MPI_DOUBLE, neighbours[side], side, MPI_COMM_WORLD,
                &requests[2 + side]);
    }
  };
  // A CPU is busy with the inner rows, so it must post before them to overlap anything.
  const bool post_early = overlap && !slab.computes_in_background();
  {
    const Phase relax("relax");
    slab.start_outer_rows();
    if (post_early) post_halos();
    slab.start_inner_rows();
    if (!overlap) slab.wait();
  }
  {
    const Phase exchange("exchange");
    if (!post_early) post_halos();
    MPI_Waitall(requests.size(), requests.data(), MPI_STATUSES_IGNORE);
  }
  const Phase residual("residual");
  double squared_change = slab.finish_iteration();
  MPI_Allreduce(MPI_IN_PLACE, &squared_change, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return std::sqrt(squared_change);
}

void print_counts(const Slab& slab, Place place, const Options& options) {
  const Counts own = slab.counts();
  std::vector<Counts> all(place.size);
  MPI_Gather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, 0, MPI_COMM_WORLD);
  for (int rank = 0; place.rank == 0 && rank < place.size; ++rank) {
    const Counts& counts = all[rank];
    std::printf("rank=%d rows=%d kernels=%lld copies=%lld copied_bytes=%lld memsets=%lld\n", rank,
                rows_of(rank, place.size, options), counts.kernels, counts.copies,
                counts.copied_bytes, counts.memsets);
  }
}

void solve(Options options, Place place) {
  const int gpu = choose_gpu(options.cpu);
  if (options.size == 0) options.size = gpu >= 0 ? 16384 : 2048;
  for (int rank = 0; rank < place.size; ++rank)
    rows_of(rank, place.size, options);  // all fail alike
  const int rows = rows_of(place.rank, place.size, options);
  const std::unique_ptr<Slab> slab =
      gpu >= 0 ? make_gpu_slab(rows, options.size, gpu) : make_cpu_slab(rows, options.size);

  double residual = 0;
  for (int iteration = 0; iteration < options.iterations; ++iteration) {
    residual = iterate(*slab, place, options.size + 2, options.overlap);
  }
  if (place.rank == 0) {
    std::printf("%d x %d points on %s: residual %.9e after %d iterations\n", options.size,
                options.size, slab->processor().c_str(), residual, options.iterations);
  }
  if (options.counts) print_counts(*slab, place, options);
}

}  // namespace
}  // namespace solver

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  solver::Place place;
  MPI_Comm_rank(MPI_COMM_WORLD, &place.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &place.size);
  int status = 0;
  try {
    const solver::Options options = solver::parse_options({argv + 1, argv + argc});
    if (!options.help) solver::solve(options, place);
    if (options.help && place.rank == 0) std::fputs(solver::usage, stdout);
  } catch (const std::invalid_argument& error) {
    if (place.rank == 0) std::fprintf(stderr, "solver: %s\n", error.what());
    status = 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "solver: rank %d: %s\n", place.rank, error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
  return status;
}
