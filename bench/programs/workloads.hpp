#pragma once

#include <mpi.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "base/clock.hpp"

namespace tcmpi::bench {

/// One way into MPI. Both ways run through the same loops, so that code layout favours neither.
struct Interface {
  decltype(&MPI_Send) send;
  decltype(&MPI_Recv) recv;
  decltype(&MPI_Isend) isend;
  decltype(&MPI_Irecv) irecv;
  decltype(&MPI_Waitall) waitall;
  decltype(&MPI_Allreduce) allreduce;
};
constexpr Interface traced{MPI_Send, MPI_Recv, MPI_Isend, MPI_Irecv, MPI_Waitall, MPI_Allreduce};
constexpr Interface direct{PMPI_Send,  PMPI_Recv,    PMPI_Isend,
                           PMPI_Irecv, PMPI_Waitall, PMPI_Allreduce};

/// Makes `calls` calls, a multiple of 6, on each of two ranks.
using Workload = void (*)(const Interface& mpi, int rank, long calls);

inline void ping_pong(const Interface& mpi, int rank, long calls) {
  double value = 0;
  for (long done = 0; done < calls; done += 2) {
    if (rank == 0) mpi.send(&value, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
    mpi.recv(&value, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) mpi.send(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
  }
}

inline void nonblocking(const Interface& mpi, int rank, long calls) {
  const double sent = 0;
  double received = 0;
  std::array<MPI_Request, 2> requests{};
  for (long done = 0; done < calls; done += 3) {
    mpi.irecv(&received, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
    mpi.isend(&sent, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]);
    mpi.waitall(2, requests.data(), MPI_STATUSES_IGNORE);
  }
}

inline void allreduce(const Interface& mpi, int /*rank*/, long calls) {
  const double part = 1;
  double sum = 0;
  for (long done = 0; done < calls; ++done) {
    mpi.allreduce(&part, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
}

inline Workload workload_called(std::string_view name) {
  if (name == "ping-pong") return ping_pong;
  if (name == "nonblocking") return nonblocking;
  return name == "allreduce" ? allreduce : nullptr;
}

/// MPI from start to end, for a program whose arguments are a workload and a number of calls.
class Job {
 public:
  Job(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    int ranks = 0;
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    if (argc == 3) {
      workload_ = workload_called(argv[1]);
      calls_ = std::atol(argv[2]);
    }
    if (ranks != 2 || workload_ == nullptr || calls_ <= 0) {
      std::fprintf(stderr, "use: mpirun -n 2 %s ping-pong|nonblocking|allreduce CALLS\n", argv[0]);
      std::exit(2);
    }
    // Open MPI sets up its fast path only after the first few messages.
    constexpr long warm_up_calls = 6000;
    workload_(direct, rank_, warm_up_calls);
  }
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() { MPI_Finalize(); }

  /// How many traced calls each rank is to make, at least.
  [[nodiscard]] long calls() const { return calls_; }

  /// Makes that many calls. Each workload keeps the ranks in step, so no barrier is needed.
  [[gnu::noinline]] void make_calls(const Interface& mpi, long count) const {
    workload_(mpi, rank_, count);
  }

  [[nodiscard]] double nanos_per_call(const Interface& mpi, long count) const {
    const Nanos start = read_clock();
    make_calls(mpi, count);
    return static_cast<double>(read_clock() - start) / static_cast<double>(count);
  }

  void print(const char* name, double value) const {
    if (rank_ == 0) std::printf("result %s %.3f\n", name, value);
  }

 private:
  Workload workload_ = nullptr;
  long calls_ = 0;
  int rank_ = 0;
};

}  // namespace tcmpi::bench
