// Jobs that hang for a known reason, and jobs that only look as if they did. For four ranks.
#include <unistd.h>

#include <array>
#include <vector>

#include "scenarios.hpp"

namespace {

constexpr int too_large_to_buffer = 1 << 20;

void barriers(int count, MPI_Comm comm = MPI_COMM_WORLD) {
  for (int done = 0; done < count; ++done) MPI_Barrier(comm);
}

void send(int to, int tag, MPI_Comm comm = MPI_COMM_WORLD) {
  MPI_Send(&rank, 1, MPI_INT, to, tag, comm);
}

void receive(int from, int tag, MPI_Comm comm = MPI_COMM_WORLD) {
  int word = 0;
  MPI_Recv(&word, 1, MPI_INT, from, tag, comm, MPI_STATUS_IGNORE);  // the receive that hangs
}

MPI_Request post_receive(int from, int tag) {
  static std::array<int, 256> words;
  static std::size_t used = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&words[used++ % words.size()], 1, MPI_INT, from, tag, MPI_COMM_WORLD, &request);
  return request;  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): the caller waits
}

/// Ranks 0 to 2 receive first, after rounds that went well, and rank 3 waits for them.
void ring() {
  for (int round = 0; rank < 3 && round < 5; ++round) {
    send((rank + 2) % 3, 7);
    receive((rank + 1) % 3, 7);
  }
  if (rank < 3) receive((rank + 1) % 3, 7);
  barriers(1);
}

void large_sends() {
  const std::vector<char> bytes(too_large_to_buffer);
  if (rank < 2) MPI_Send(bytes.data(), too_large_to_buffer, MPI_BYTE, 1 - rank, 3, MPI_COMM_WORLD);
  barriers(1);
}

/// In a communicator whose ranks run backwards.
void wrong_tag() {
  MPI_Comm odd = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &odd);
  if (rank == 1) send(0, 6, odd);
  if (rank % 2 == 1) receive(rank == 1 ? 0 : 1, 5, odd);
  barriers(1);
}

/// More requests than a thread's slot holds, of which ranks 0 and 1 each lack one.
void wait_all() {
  constexpr int count = 100;
  std::vector<MPI_Request> requests(count);
  for (MPI_Request& request : requests) request = post_receive(rank ^ 1, 2);
  for (int sent = rank < 2 ? 1 : 0; sent < count; ++sent) send(rank ^ 1, 2);
  MPI_Waitall(count, requests.data(), MPI_STATUSES_IGNORE);
  barriers(1);
}

/// The one message that comes is for the earlier receive.
void second_receive() {
  if (rank >= 2) return barriers(1);
  std::array requests{post_receive(rank ^ 1, 2), post_receive(rank ^ 1, 2)};
  send(rank ^ 1, 2);
  MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
}

void polling() {
  MPI_Request request = post_receive(rank ^ 1, 4);
  for (int done = 0; done == 0; usleep(1000)) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

void skip_to_finalize() { barriers(rank == 2 ? 10 : 11); }

void skip_to_another() {
  barriers(rank == 2 ? 10 : 11);
  int word = 0;
  MPI_Allreduce(MPI_IN_PLACE, &word, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  pause();
}

void skip_to_receive() {
  MPI_Comm even = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &even);
  if (rank == 2) receive(0, 1);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(even, &request);
  // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it does not know what posted this
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  pause();
}

void wrong_root() {
  int word = 0;
  MPI_Bcast(&word, 1, MPI_INT, rank == 0 ? 1 : 0, MPI_COMM_WORLD);
  pause();
}

void peer_has_finished() {
  if (rank == 0) receive(3, 9);
}

void slow_rank() {
  barriers(3);
  if (rank == 1) pause();
  if (rank == 0) receive(1, 0);
  barriers(1);
}

/// Ranks 0 to 2 would be a deadlock, were it not for the wildcard and a rank that is at work.
void slow_sender_to_anyone() {
  if (rank == 3) pause();
  receive(rank == 0 ? MPI_ANY_SOURCE : rank - 1, 0);
}

/// Rank 0's send to rank 1 may never be received, but it is the slow rank 2 that it waits for.
void slow_beside_buffered_send() {
  if (rank >= 2) pause();
  if (rank == 1) receive(0, 1);
  std::array<char, 2000> bytes{};
  std::array requests{post_receive(2, 0), MPI_REQUEST_NULL};
  MPI_Isend(bytes.data(), bytes.size(), MPI_BYTE, 1, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
}

void healthy() {
  MPI_Comm half = MPI_COMM_NULL;
  for (int step = 0;; ++step) {
    MPI_Comm_split(MPI_COMM_WORLD, (rank + step / 2 * (rank / 2)) % 2, rank, &half);
    MPI_Request request = post_receive(MPI_ANY_SOURCE, step % 1000);
    send((rank + 1) % size, step % 1000);
    // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it does not know what posted this
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    int word = 0;
    MPI_Bcast(&word, 1, MPI_INT, step % size, MPI_COMM_WORLD);
    barriers(step % 3, half);
    MPI_Comm_free(&half);
    if (step % size == rank) usleep(2000);
  }
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"ring", ring},
                       {"threads_ring", ring},
                       {"large_sends", large_sends},
                       {"wrong_tag", wrong_tag},
                       {"wait_all", wait_all},
                       {"second_receive", second_receive},
                       {"anyone", [] { receive(MPI_ANY_SOURCE, 0); }},
                       {"polling", polling},
                       {"skip_to_finalize", skip_to_finalize},
                       {"skip_to_another", skip_to_another},
                       {"skip_to_receive", skip_to_receive},
                       {"wrong_root", wrong_root},
                       {"peer_has_finished", peer_has_finished},
                       {"slow_rank", slow_rank},
                       {"slow_sender_to_anyone", slow_sender_to_anyone},
                       {"slow_beside_buffered_send", slow_beside_buffered_send},
                       {"healthy", healthy}});
}
