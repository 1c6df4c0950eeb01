// Jobs that end badly, after a known number of calls.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>

#include "scenarios.hpp"

namespace {

constexpr int rounds = 100;

/// Rank 1 goes on to `end` once the others are about to wait for it in MPI_Recv.
template <class End>
void end_after_rounds(End end) {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  for (int round = 0; round < rounds; ++round) MPI_Barrier(MPI_COMM_WORLD);
  if (rank != 1) MPI_Recv(nullptr, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  std::printf("ready\n");
  std::fflush(stdout);
  char cue = 0;
  require(read(open(command_line[2], O_RDONLY), &cue, 1) == 1);
  for (int round = 0; round < rounds; ++round) MPI_Comm_size(MPI_COMM_WORLD, &size);
  end();
}

void* forbidden_page() {
  return mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

void crash_outside() { *static_cast<volatile char*>(forbidden_page()) = 0; }

void crash_long_after_a_poll() {
  int found = 0;
  MPI_Iprobe(0, 99, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  usleep(300'000);
  crash_outside();
}

void crash_inside() {
  const int one = 1;
  MPI_Reduce_local(&one, forbidden_page(), 1, MPI_INT, MPI_SUM);
}

/// After each step, the time goes into a file that outlives any kill: LEDGER-RANK.
void steps_with_ledger() {
  const int steps = std::atoi(command_line[3]);
  const std::string path = std::string(command_line[2]) + "-" + std::to_string(rank);
  const int file = open(path.c_str(), O_RDWR | O_CREAT, 0666);
  const auto bytes = static_cast<off_t>(steps * sizeof(std::int64_t));
  require(ftruncate(file, bytes) == 0);
  auto* times = static_cast<std::int64_t*>(mmap(nullptr, bytes, PROT_WRITE, MAP_SHARED, file, 0));
  for (int step = 0; step < steps; ++step) {
    int word = step;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(&step, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD, &request);
    MPI_Recv(&word, 1, MPI_INT, (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int call = 0; call < 20; ++call) MPI_Comm_rank(MPI_COMM_WORLD, &word);
    MPI_Allreduce(MPI_IN_PLACE, &word, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    times[step] = std::chrono::steady_clock::now().time_since_epoch().count();
    usleep(1000);
  }
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"crash_outside", [] { end_after_rounds(crash_outside); }},
                       {"crash_inside", [] { end_after_rounds(crash_inside); }},
                       {"crash_after_poll", [] { end_after_rounds(crash_long_after_a_poll); }},
                       {"abort", [] { end_after_rounds([] { MPI_Abort(MPI_COMM_WORLD, 7); }); }},
                       {"exit", [] { end_after_rounds([] { std::exit(5); }); }},
                       {"sleep", [] { end_after_rounds(pause); }},
                       {"steps", steps_with_ledger}});
}
