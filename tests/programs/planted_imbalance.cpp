// planted_imbalance sleep|spin STEPS MILLISECONDS...: each rank works for its own time in each
// step, then all meet. Each prints how long it really worked, by its own clock.
#include <mpi.h>

#include <chrono>
#include <cstdio>
#include <string>
#include <thread>

int main(int argc, char** argv) {
  using Clock = std::chrono::steady_clock;
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const bool spin = std::string(argv[1]) == "spin";
  const int milliseconds = std::stoi(argv[3 + rank]);
  MPI_Barrier(MPI_COMM_WORLD);
  Clock::duration worked{};
  for (int step = std::stoi(argv[2]); step > 0; --step) {
    const Clock::time_point start = Clock::now();
    if (spin) {
      for (const double until = MPI_Wtime() + milliseconds / 1e3; MPI_Wtime() < until;) {
      }
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
    }
    worked += Clock::now() - start;
    MPI_Barrier(MPI_COMM_WORLD);
  }
  MPI_Finalize();
  std::printf("rank=%d worked_ns=%ld\n", rank, std::chrono::nanoseconds(worked).count());
}
