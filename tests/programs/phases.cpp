// Programs to record a part of. tests/system/test_volume.py holds the answers.
#include <chrono>
#include <thread>

#include "plain_messages.hpp"

#ifdef WITH_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace {

using Clock = std::chrono::steady_clock;

/// How long it really took.
Clock::duration work(int milliseconds) {
  const Clock::time_point start = Clock::now();
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
  return Clock::now() - start;
}

/// In the regions rank 1 has three times the work; between them rank 0 has all of it.
template <class Enter, class Leave>
void regions(Enter enter, Leave leave) {
  Clock::duration worked{};
  for (int step = 0; step < 3; ++step) {
    work(rank == 0 ? 50 : 0);
    rank == 0 ? send(100, 1, 0) : receive(0, 0);
    MPI_Barrier(world);
    enter();
    rank == 0 ? send(1 + step, 1, 0) : receive(0, 0);
    worked += work(rank == 0 ? 20 : 60);
    leave();
    MPI_Barrier(world);
  }
  std::printf("rank=%d worked_ns=%ld\n", rank, std::chrono::nanoseconds(worked).count());
}

void controlled() {
  MPI_Pcontrol(0);
  MPI_Pcontrol(-1, "a region of another tool's");
  regions([] { MPI_Pcontrol(1); }, [] { MPI_Pcontrol(0); });
}

#ifdef WITH_NVTX
void ranges() {
  nvtxRangePushA("whole");
  regions(
      [] {
        nvtxRangePushA("step");
        nvtxRangePushA("step");
        nvtxRangePop();
      },
      nvtxRangePop);
  nvtxRangePop();
}

void paused_in_range() {
  nvtxRangePushA("whole");
  for (int step = 0; step < 4; ++step) {
    MPI_Pcontrol(step % 2);
    work(50);
  }
  nvtxRangePop();
}
#endif

/// The work is even, but rank 0 leaves half of it out.
void lopsided() {
  for (int step = 0; step < 4; ++step) {
    if (rank == 0) MPI_Pcontrol(step % 2);
    work(40);
    MPI_Barrier(world);
  }
}

/// STEPS MILLISECONDS. The n-th message has n bytes, up to 1000, and the tag n.
void steps() {
  for (int step = 0; step < std::stoi(command_line[2]); ++step) {
    const int peer = 1 - rank % 2 + rank / 2 * 2;
    MPI_Request request = post_receive(MPI_ANY_SOURCE, step % 30'000);
    send(step % 1000, peer, step % 30'000);
    wait(request);
    if (const int pause = std::stoi(command_line[3]); pause > 0) work(pause);
    if (step % 10 == 0) MPI_Allreduce(out.data(), in.data(), 1, MPI_INT, MPI_SUM, world);
  }
  if (rank == 0) std::puts("finished");
}

/// Rank 1 waits in one call for all of the time.
void one_long_wait() {
  if (rank == 0) work(1200);
  MPI_Barrier(world);
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"controlled", controlled},
#ifdef WITH_NVTX
                       {"ranges", ranges},
                       {"paused_in_range", paused_in_range},
#endif
                       {"lopsided", lopsided},
                       {"steps", steps},
                       {"one_long_wait", one_long_wait}});
}
