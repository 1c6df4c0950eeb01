// Calls from known lines, which the tests find by their marks.
#include <dlfcn.h>

#include <csignal>

#include "scenarios.hpp"

namespace physics {

[[gnu::always_inline]] inline void synchronise() {
  require(MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS);  // inlined
}

[[gnu::noinline]] void advance(int steps) {
  int found = 0;
  for (int step = 0; step < steps; ++step) {
    MPI_Barrier(MPI_COMM_WORLD);  // in the loop
    for (int poll = 0; poll < 100; ++poll) {
      MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);  // first poll
      if (poll % 2 == 0)
        MPI_Iprobe(0, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);  // second poll
    }
  }
  synchronise();
  synchronise();
}

}  // namespace physics

namespace {

/// The library is gone again, and the process too, before anything could list it at the end.
void passing_library() {
  void* library = dlopen(command_line[2], RTLD_NOW);
  require(library != nullptr && reinterpret_cast<int (*)()>(dlsym(library, "own_rank"))() == 0);
  dlclose(library);
  std::raise(SIGKILL);
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(
      argc, argv,
      {{"lines", [] { physics::advance(size + 1); }}, {"passing_library", passing_library}});
}
