// Programs with one planted fault and their healthy twins, and waits of a known length. The work
// is sleep, so that it takes the same time where ranks share a core.
//   mpi_faults SCENARIO [healthy]
#include <chrono>
#include <string_view>
#include <thread>
#include <vector>

#include "scenarios.hpp"

namespace {

using std::chrono::steady_clock;

constexpr int iterations = 20;
constexpr int planted_wait_ms = 300;

bool planted() {
  return command_line[2] == nullptr || std::string_view(command_line[2]) != "healthy";
}

void work(int milliseconds) {
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

void sum_up() {
  double value = 1;
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

void straggler() {
  for (int step = 0; step < iterations; ++step) {
    work(planted() && rank == 2 ? 40 : 20);
    sum_up();
  }
}

void moving_straggler() {
  for (int step = 0; step < iterations; ++step) {
    work(planted() && rank == step % size ? 60 : 20);
    sum_up();
  }
}

/// Each rank only ever talks to its neighbours in a line, in two phases. The last loses time in the
/// first phase.
void chain() {
  const int left = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  const int right = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
  int mine = 0;
  int theirs = 0;
  for (int step = 0; step < iterations; ++step) {
    work(planted() && rank == size - 1 ? 35 : 10);
    MPI_Sendrecv(&mine, 1, MPI_INT, left, 0, &theirs, 1, MPI_INT, right, 0,  // leftwards
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    work(10);
    MPI_Sendrecv(&mine, 1, MPI_INT, right, 0, &theirs, 1, MPI_INT, left, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
  }
}

void nonblocking_collective() {
  for (int step = 0; step < iterations; ++step) {
    work(planted() && rank == 1 ? 45 : 15);
    double value = 1;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
    work(5);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

void taking_turns() {
  int baton = 0;
  for (int step = 0; step < iterations; ++step) {
    if (planted() && rank == 1)
      MPI_Recv(&baton, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    work(20);
    if (planted() && rank == 0) MPI_Send(&baton, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    sum_up();
  }
}

void exposed_communication() {
  const int count = planted() ? 8 << 20 : 1024;
  std::vector<double> mine(count, 1);
  std::vector<double> theirs(count, 1);
  for (int step = 0; step < iterations; ++step) {
    work(8);
    MPI_Sendrecv(mine.data(), count, MPI_DOUBLE, 1 - rank, 0, theirs.data(), count, MPI_DOUBLE,
                 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

void tiny_messages() {
  constexpr int values = 10'000;
  const int each = planted() ? 1 : values;
  std::vector<float> mine(values);
  std::vector<float> theirs(values);
  for (int step = 0; step < iterations; ++step) {
    work(5);
    for (int at = 0; at < values; at += each) {
      MPI_Sendrecv(&mine[at], each, MPI_FLOAT, 1 - rank, 0, &theirs[at], each, MPI_FLOAT, 1 - rank,
                   0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
  }
}

/// Rank 1 comes late to what `both` do, and says by how much. Rank 0 waits.
template <void (*both)()>
void late() {
  MPI_Barrier(MPI_COMM_WORLD);
  const auto start = steady_clock::now();
  if (rank == 1) work(planted_wait_ms);
  const std::chrono::nanoseconds delay = steady_clock::now() - start;
  both();
  if (rank == 1) std::printf("delay_ns=%lld\n", static_cast<long long>(delay.count()));
}

int word = 0;

void send() { MPI_Send(&word, 1, MPI_INT, 0, 0, MPI_COMM_WORLD); }
void receive() { MPI_Recv(&word, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); }

void message() { rank == 1 ? send() : receive(); }

void synchronous_send() {
  if (rank == 1) return receive();
  MPI_Ssend(&word, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
}

void probe() {
  if (rank == 1) return send();
  MPI_Probe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  receive();
}

void matched_probe() {
  if (rank == 1) return send();
  MPI_Message found = MPI_MESSAGE_NULL;
  MPI_Mprobe(1, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  MPI_Mrecv(&word, 1, MPI_INT, &found, MPI_STATUS_IGNORE);
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows neither MPI_Test nor MPI_Ibarrier
void polling() {
  if (rank == 1) return send();
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&word, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
  for (int done = 0; done == 0;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

void nonblocking_barrier() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

void broadcast() { MPI_Bcast(&word, 1, MPI_INT, 1, MPI_COMM_WORLD); }

void reduce() {
  int sum = 0;
  MPI_Reduce(&word, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
}

/// A baton goes from rank 3 to 0 to 2. Rank 1 works longer than two of them, but beside the path.
void relay() {
  const auto pass = [](int to) { MPI_Send(&word, 1, MPI_INT, to, 0, MPI_COMM_WORLD); };
  const auto take = [](int from) {
    MPI_Recv(&word, 1, MPI_INT, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  };
  if (rank == 3) {
    work(200);
    pass(0);
  } else if (rank == 0) {
    work(100);
    take(3);
    work(500);
    pass(2);
  } else if (rank == 2) {
    take(0);
    work(300);
  } else {
    work(400);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"straggler", straggler},
                       {"moving_straggler", moving_straggler},
                       {"chain", chain},
                       {"nonblocking_collective", nonblocking_collective},
                       {"exposed_communication", exposed_communication},
                       {"tiny_messages", tiny_messages},
                       {"taking_turns", taking_turns},
                       {"message", late<message>},
                       {"synchronous_send", late<synchronous_send>},
                       {"probe", late<probe>},
                       {"matched_probe", late<matched_probe>},
                       {"polling", late<polling>},
                       {"allreduce", late<sum_up>},
                       {"nonblocking_barrier", late<nonblocking_barrier>},
                       {"broadcast", late<broadcast>},
                       {"reduce", late<reduce>},
                       {"relay", relay}});
}
