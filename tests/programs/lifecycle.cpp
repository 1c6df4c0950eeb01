// MPI programs that end badly or treat their process roughly.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "scenarios.hpp"

namespace {

void barriers(int count) {
  for (int done = 0; done < count; ++done) MPI_Barrier(MPI_COMM_WORLD);
}

void crash() {
  barriers(10);
  std::raise(SIGKILL);
}

void abort_job() {
  barriers(10);
  MPI_Abort(MPI_COMM_WORLD, 7);
}

void fail_after_finalize() {
  barriers(10);
  MPI_Finalize();
  std::exit(3);
}

void hang() {
  barriers(10);
  std::printf("%d\n", getpid());
  std::fflush(stdout);
  MPI_Recv(nullptr, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

void fork_and_move() {
  barriers(5);
  if (const pid_t child = fork(); child != 0) {
    waitpid(child, nullptr, 0);
  } else {
    for (int call = 0; call < 100; ++call) MPI_Comm_size(MPI_COMM_WORLD, &size);
    _exit(0);
  }
  require(std::system("true") == 0 && chdir("/") == 0);
  barriers(5);
}

/// The program that takes its place must not lose or garble what came before.
void replace_self() {
  barriers(10);
  MPI_Finalize();
  closefrom(3);
  execlp("echo", "echo", "replaced", nullptr);
}

/// Many times what the ring holds.
void flood() {
  for (int call = 0; call < 3'000'000; ++call) {
    errno = EDOM;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    require(errno == EDOM);
  }
}

/// The thread's only point of cancellation comes after the ring has had to wake its reader.
void threads() {
  pthread_t thread{};
  const auto work = [](void* /*unused*/) -> void* {
    pthread_cancel(pthread_self());
    for (int call = 0; call < 300'000; ++call) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    pthread_testcancel();
    return nullptr;
  };
  void* result = nullptr;
  pthread_create(&thread, nullptr, work, nullptr);
  pthread_join(thread, &result);
  require(result == PTHREAD_CANCELED);  // NOLINT(performance-no-int-to-ptr)
}

void flood_on_cue() {
  std::puts("ready");
  std::fflush(stdout);
  std::getchar();
  flood();
  std::puts("done");
  std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"crash", crash},
                       {"abort", abort_job},
                       {"fail_after_finalize", fail_after_finalize},
                       {"hang", hang},
                       {"replace_self", replace_self},
                       {"fork_and_move", fork_and_move},
                       {"flood", flood},
                       {"long_flood",
                        [] {
                          for (int round = 0; round < 4; ++round) flood();
                        }},
                       {"threads", threads},
                       {"flood_on_cue", flood_on_cue}});
}
