// A solver on a ring of GPUs. Each step has two kernels, a halo exchange and an allreduce. One rank
// is slow, every time has noise, and each node has a clock of its own that is off and drifts.
#pragma once

#include "records/recording.hpp"

namespace tcmpi::bench {

constexpr std::int64_t events_per_step = 11;
constexpr std::int64_t halo_bytes = 65'536;
constexpr Nanos step_length = 400 * microsecond;

struct Job {
  int ranks = 16;
  int ranks_per_node = 8;
  std::int64_t steps = 1;

  [[nodiscard]] Rank slow_rank() const { return ranks * 2 / 3; }
  [[nodiscard]] std::int64_t events() const { return (steps * events_per_step + 2) * ranks; }
};

/// On the first node's clock.
struct Truth {
  Nanos kernel_time = 0;
  Nanos mpi_time = 0;
  Nanos clock_offset = 0;
};

Recording record_rank(const Job& job, Rank rank, Truth& truth);

}  // namespace tcmpi::bench
