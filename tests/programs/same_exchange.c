// One exchange on three ranks. same_exchange.F90 and same_exchange.py make the same calls, and
// tests/system/test_languages.py holds the answers. Each step sends its own number of integers.
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define REQUIRE(condition) require(condition, __LINE__)

// The checker knows no persistent requests, and no way to complete one but MPI_Wait(all).
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)

enum { ranks = 3, room = 16 };

static int rank;
static int next;
static int previous;
static int mine[room];
static int got[room];

static void require(int condition, int line) {
  if (condition) return;
  fprintf(stderr, "rank %d: the check on line %d has failed\n", rank, line);
  MPI_Abort(WORLD, 99);
}

static int value(int owner, int index) { return 100 * (owner + 1) + index; }

/// Whether `got` holds just the first `count` values of `owner`. Clears it for the next step.
static int came(int count, int owner) {
  int right = 1;
  for (int i = 0; i < room; ++i) {
    right = right && got[i] == (i < count ? value(owner, i) : 0);
    got[i] = 0;
  }
  return right;
}

static void blocking(void) {
  MPI_Status status;
  int count = 0;
  if (rank == 0) {
    MPI_Send(mine, 1, MPI_INT, 1, 1, WORLD);
  } else if (rank == 1) {
    MPI_Recv(got, room, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    REQUIRE(came(1, 0));
    MPI_Ssend(mine, 2, MPI_INT, 2, 2, WORLD);
  } else {
    MPI_Recv(got, room, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    REQUIRE(came(2, 1) && count == 2 && status.MPI_SOURCE == 1 && status.MPI_TAG == 2);
  }
}

static void non_blocking(void) {
  MPI_Request requests[2];
  MPI_Status statuses[2];
  int done = 0;
  int indices[2];
  MPI_Irecv(got, room, MPI_INT, MPI_ANY_SOURCE, 3, WORLD, &requests[0]);
  MPI_Isend(mine, 3, MPI_INT, next, 3, WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  REQUIRE(came(3, previous));

  // Only the second request is open, so an index that is off by one finds nothing.
  MPI_Irecv(got, room, MPI_INT, previous, MPI_ANY_TAG, WORLD, &requests[1]);
  MPI_Send(mine, 4, MPI_INT, next, 4, WORLD);
  MPI_Waitany(2, requests, &indices[0], MPI_STATUS_IGNORE);
  REQUIRE(came(4, previous));
  MPI_Irecv(got, room, MPI_INT, previous, MPI_ANY_TAG, WORLD, &requests[1]);
  MPI_Send(mine, 5, MPI_INT, next, 5, WORLD);
  MPI_Waitsome(2, requests, &done, indices, statuses);
  REQUIRE(came(5, previous) && done == 1 && statuses[0].MPI_TAG == 5);
}

static void persistent(void) {
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Send_init(mine, 6, MPI_INT, next, 6, WORLD, &requests[0]);
  MPI_Recv_init(got, room, MPI_INT, MPI_ANY_SOURCE, 6, WORLD, &requests[1]);
  MPI_Startall(2, requests);
  MPI_Waitall(2, requests, statuses);
  REQUIRE(came(6, previous) && statuses[1].MPI_SOURCE == previous);
  for (int i = 0; i < 2; ++i) MPI_Start(&requests[i]);
  for (int i = 0; i < 2; ++i) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
  for (int i = 0; i < 2; ++i) MPI_Request_free(&requests[i]);
  REQUIRE(came(6, previous));
}

static void probed(void) {
  MPI_Request request;
  MPI_Message message;
  MPI_Isend(mine, 7, MPI_INT, next, 7, WORLD, &request);
  MPI_Mprobe(MPI_ANY_SOURCE, 7, WORLD, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(got, room, MPI_INT, &message, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  REQUIRE(came(7, previous));
}

static void shifts(void) {
  const int left = rank == 0 ? MPI_PROC_NULL : previous;
  const int right = rank == 2 ? MPI_PROC_NULL : next;
  MPI_Sendrecv(mine, 8, MPI_INT, right, 8, got, room, MPI_INT, left, 8, WORLD, MPI_STATUS_IGNORE);
  REQUIRE(came(rank == 0 ? 0 : 8, previous));
  for (int i = 0; i < 9; ++i) got[i] = mine[i];
  MPI_Sendrecv_replace(got, 9, MPI_INT, previous, 9, next, 9, WORLD, MPI_STATUS_IGNORE);
  REQUIRE(came(9, next));
}

static void from_bottom(void) {
  const int length = 10;
  MPI_Aint address = 0;
  MPI_Datatype absolute;
  MPI_Get_address(mine, &address);
  MPI_Type_create_hindexed(1, &length, &address, MPI_INT, &absolute);
  MPI_Type_commit(&absolute);
  MPI_Sendrecv(MPI_BOTTOM, 1, absolute, next, 10, got, room, MPI_INT, previous, 10, WORLD,
               MPI_STATUS_IGNORE);
  MPI_Type_free(&absolute);
  REQUIRE(came(10, previous));
}

/// Ranks 2 and 0, in that order, are one part, and rank 1 is the other.
static void parts(void) {
  const int roots[ranks] = {MPI_ROOT, 1, MPI_PROC_NULL};
  MPI_Comm part;
  MPI_Comm between;
  char name[MPI_MAX_OBJECT_NAME];
  int length = 0;
  MPI_Comm_split(WORLD, rank % 2, -rank, &part);
  MPI_Comm_set_name(part, "a part");
  MPI_Comm_get_name(part, name, &length);
  REQUIRE(length == 6 && strcmp(name, "a part") == 0);
  if (rank == 2) MPI_Send(mine, 11, MPI_INT, 1, 11, part);
  if (rank == 0) MPI_Recv(got, room, MPI_INT, 0, 11, part, MPI_STATUS_IGNORE);
  REQUIRE(came(rank == 0 ? 11 : 0, 2));

  MPI_Intercomm_create(part, 0, WORLD, rank == 1 ? 2 : 1, 99, &between);
  if (rank == 1) MPI_Send(mine, 12, MPI_INT, 1, 12, between);
  if (rank == 0) MPI_Recv(got, room, MPI_INT, MPI_ANY_SOURCE, 12, between, MPI_STATUS_IGNORE);
  REQUIRE(came(rank == 0 ? 12 : 0, 1));
  MPI_Bcast(rank == 0 ? mine : got, 3, MPI_INT, roots[rank], between);
  REQUIRE(came(rank == 1 ? 3 : 0, 0));
  MPI_Comm_free(&between);
  MPI_Comm_free(&part);
}

static void in_place(void) {
  const int counts[ranks] = {1, 2, 3};
  const int places[ranks] = {0, 1, 3};
  int sums[2] = {rank, 1};
  int all[6] = {0};
  MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_INT, MPI_SUM, WORLD);
  REQUIRE(sums[0] == 3 && sums[1] == 3);
  all[rank] = rank;
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, 1, MPI_INT, WORLD);
  REQUIRE(all[1] == 1 && all[2] == 2);
  if (rank == 1) {
    MPI_Gatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, counts, places, MPI_INT, 1, WORLD);
    REQUIRE(all[0] == value(0, 0) && all[1] == 1 && all[5] == value(2, 2));
  } else {
    MPI_Gatherv(mine, rank + 1, MPI_INT, all, counts, places, MPI_INT, 1, WORLD);
  }
}

/// Rank 1 gets a pair from each rank, and the others a single integer.
static void with_many_types(void) {
  const int ones[ranks] = {1, 1, 1};
  const int zeros[ranks] = {0, 0, 0};
  const int places[ranks] = {0, 8, 16};
  const MPI_Datatype out[ranks] = {MPI_INT, MPI_2INT, MPI_INT};
  const MPI_Datatype in[ranks] = {out[rank], out[rank], out[rank]};
  int all[6] = {0};
  MPI_Alltoallw(mine, ones, zeros, out, all, ones, places, in, WORLD);
  REQUIRE(all[4] == value(2, 0) && all[5] == (rank == 1 ? value(2, 1) : 0));
}

static void in_the_background(void) {
  MPI_Request request;
  MPI_Ibcast(rank == 2 ? mine : got, 5, MPI_INT, 2, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  REQUIRE(came(rank == 2 ? 0 : 5, 2));
}

static void along_a_line(void) {
  const int length = ranks;
  const int periodic = 0;
  int all[4] = {0};
  MPI_Comm line;
  MPI_Cart_create(WORLD, 1, &length, &periodic, 0, &line);
  MPI_Neighbor_allgather(mine, 2, MPI_INT, all, 2, MPI_INT, line);
  REQUIRE(all[1] == (rank == 0 ? 0 : value(previous, 1)));
  REQUIRE(all[3] == (rank == 2 ? 0 : value(next, 1)));
  MPI_Comm_free(&line);
}

static void between_fences(MPI_Win window, const int* exposed) {
  MPI_Win_fence(0, window);
  MPI_Put(mine, 2, MPI_INT, next, 8, 2, MPI_INT, window);
  MPI_Put(mine, 2, MPI_INT, MPI_PROC_NULL, 8, 2, MPI_INT, window);
  MPI_Get(got, 3, MPI_INT, next, 0, 3, MPI_INT, window);
  MPI_Accumulate(mine, 4, MPI_INT, next, 10, 4, MPI_INT, MPI_SUM, window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  REQUIRE(came(3, next) && exposed[9] == value(previous, 1));
  REQUIRE(exposed[13] == value(rank, 13) + value(previous, 3));
}

static void under_a_lock(MPI_Win window) {
  const int expected = value(next, 15);
  int added_to = 0;
  int swapped = 0;
  MPI_Request request;
  MPI_Win_lock(MPI_LOCK_SHARED, next, 0, window);
  MPI_Fetch_and_op(mine, &added_to, MPI_INT, next, 14, MPI_SUM, window);
  MPI_Compare_and_swap(mine, &expected, &swapped, MPI_INT, next, 15, window);
  MPI_Get_accumulate(mine, 5, MPI_INT, got, 5, MPI_INT, next, 0, 5, MPI_INT, MPI_NO_OP, window);
  MPI_Win_flush(next, window);
  REQUIRE(came(5, next) && added_to == value(next, 14) && swapped == expected);
  MPI_Rget(got, 6, MPI_INT, next, 0, 6, MPI_INT, window, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Win_unlock(next, window);
  REQUIRE(came(6, next));
}

static void one_sided(void) {
  // MPICH 4.0 misplaces a window that does not start at a multiple of 16.
  _Alignas(16) int exposed[room];
  MPI_Win window;
  for (int i = 0; i < room; ++i) exposed[i] = mine[i];
  MPI_Win_create(exposed, sizeof exposed, sizeof(int), MPI_INFO_NULL, WORLD, &window);
  between_fences(window, exposed);
  under_a_lock(window);
  MPI_Win_free(&window);
}

static void through_a_file(void) {
  MPI_File file;
  MPI_Request request;
  MPI_File_open(WORLD, "exchange.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, 16 * rank, mine, 4, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  MPI_Barrier(WORLD);
  MPI_File_open(WORLD, "exchange.dat", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
  MPI_File_read_at(file, 16 * next, got, 2, MPI_INT, MPI_STATUS_IGNORE);
  REQUIRE(came(2, next));
  MPI_File_iread_at(file, 16 * previous, got, 3, MPI_INT, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  REQUIRE(came(3, previous));
  MPI_File_close(&file);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  next = (rank + 1) % ranks;
  previous = (rank + 2) % ranks;
  for (int i = 0; i < room; ++i) mine[i] = value(rank, i);
  const double start = MPI_Wtime();
  blocking();
  non_blocking();
  persistent();
  probed();
  shifts();
  from_bottom();
  parts();
  in_place();
  with_many_types();
  in_the_background();
  along_a_line();
  one_sided();
  through_a_file();
  const double elapsed = MPI_Wtime() - start;
  REQUIRE(elapsed > 0 && elapsed < 240);
  MPI_Finalize();
  return 0;
}

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
