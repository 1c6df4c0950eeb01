#pragma once

#include <mpi.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

inline int rank = 0;
inline int size = 0;
inline char** command_line = nullptr;  ///< the program's name, the scenario's, and any more

/// Fails the job where MPI gave the program a wrong answer.
inline void require(bool condition, int line = __builtin_LINE()) {
  if (condition) return;
  std::fprintf(stderr, "rank %d: the check on line %d has failed\n", rank, line);
  MPI_Abort(MPI_COMM_WORLD, 99);
  std::abort();
}

/// Runs the scenario that the first argument names, between MPI_Init and MPI_Finalize.
inline int run_scenario(int argc, char** argv, const std::map<std::string, void (*)()>& scenarios) {
  const auto scenario = scenarios.find(argc > 1 ? argv[1] : "");
  if (scenario == scenarios.end()) return 2;
  const int wanted =
      scenario->first.starts_with("threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
  command_line = argv;
  int provided = 0;
  MPI_Init_thread(&argc, &argv, wanted, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  require(provided >= wanted);
  scenario->second();
  MPI_Finalize();
  return 0;
}
