// The less trodden parts of MPI 3. tests/system/test_mpi_corners.py holds the answers.
#include <csetjmp>
#include <string>
#include <thread>
#include <vector>

#include "plain_messages.hpp"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows few of the calls that make requests
namespace {

/// World rank 0 is the origin and 1 the target, in a window that has them the other way round.
void one_sided() {
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(world, 0, -rank, &reversed);
  long* base = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate(1024, sizeof(long), MPI_INFO_NULL, reversed, static_cast<void*>(&base), &window);
  MPI_Comm_free(&reversed);
  MPI_Win_lock_all(0, window);
  std::array<MPI_Request, 4> requests{};
  for (int once = rank; once == 0; ++once) {
    MPI_Put(out.data(), 1, MPI_LONG, 0, 0, 1, MPI_LONG, window);
    MPI_Put(out.data(), 0, MPI_LONG, 0, 0, 0, MPI_LONG, window);
    MPI_Put(out.data(), 9, MPI_LONG, MPI_PROC_NULL, 0, 9, MPI_LONG, window);
    MPI_Get(in.data(), 2, MPI_LONG, 0, 10, 2, MPI_LONG, window);
    MPI_Accumulate(out.data(), 3, MPI_LONG, 0, 20, 3, MPI_LONG, MPI_SUM, window);
    MPI_Get_accumulate(out.data(), 4, MPI_LONG, &in[100 * 8], 4, MPI_LONG, 0, 30, 4, MPI_LONG,
                       MPI_SUM, window);
    MPI_Get_accumulate(nullptr, 0, MPI_LONG, &in[200 * 8], 5, MPI_LONG, 0, 40, 5, MPI_LONG,
                       MPI_NO_OP, window);
    MPI_Fetch_and_op(out.data(), &in[300 * 8], MPI_LONG, 0, 50, MPI_SUM, window);
    MPI_Compare_and_swap(out.data(), &out[8], &in[400 * 8], MPI_LONG, 0, 60, window);
    MPI_Rput(out.data(), 6, MPI_LONG, 0, 70, 6, MPI_LONG, window, requests.data());
    MPI_Rget(&in[500 * 8], 7, MPI_LONG, 0, 80, 7, MPI_LONG, window, &requests[1]);
    MPI_Raccumulate(out.data(), 8, MPI_LONG, 0, 90, 8, MPI_LONG, MPI_SUM, window, &requests[2]);
    MPI_Rget_accumulate(out.data(), 9, MPI_LONG, &in[600 * 8], 9, MPI_LONG, 0, 100, 9, MPI_LONG,
                        MPI_SUM, window, &requests[3]);
    for (MPI_Request request : requests) wait(request);
  }
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
}

/// Each rank writes 1, 2, ... 9 ints and reads as many, then reads across the file's end.
void files() {
  MPI_File file = MPI_FILE_NULL;
  MPI_File_open(world, command_line[2], MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  const MPI_Offset own = 1000 * rank;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Status* const none = MPI_STATUS_IGNORE;
  MPI_File_write(file, out.data(), 1, MPI_INT, none);
  MPI_File_write_all(file, out.data(), 2, MPI_INT, none);
  MPI_File_write_at(file, own, out.data(), 3, MPI_INT, none);
  MPI_File_write_at_all(file, 8 * rank, out.data(), 4, MPI_INT, none);
  MPI_File_write_ordered(file, out.data(), 5, MPI_INT, none);
  MPI_File_iwrite(file, out.data(), 6, MPI_INT, &request);
  wait(request);
#ifdef OPEN_MPI  // its ROMIO lacks the collective form
  MPI_File_iwrite_at(file, 8 * rank, out.data(), 7, MPI_INT, &request);
#else
  MPI_File_iwrite_at_all(file, 8 * rank, out.data(), 7, MPI_INT, &request);
#endif
  wait(request);
  MPI_File_write_at_all_begin(file, own, out.data(), 8, MPI_INT);
  MPI_File_write_at_all_end(file, out.data(), none);
  MPI_File_write_shared(file, out.data(), 9, MPI_INT, none);
  MPI_File_set_size(file, 2000);
  MPI_File_sync(file);
  MPI_Barrier(world);

  MPI_File_read(file, in.data(), 1, MPI_INT, none);
  MPI_File_read_all(file, in.data(), 2, MPI_INT, none);
  MPI_File_read_at(file, own, in.data(), 3, MPI_INT, none);
  MPI_File_read_at_all(file, own, in.data(), 4, MPI_INT, none);
  MPI_File_read_ordered(file, in.data(), 5, MPI_INT, none);
  MPI_File_iread(file, in.data(), 6, MPI_INT, &request);
  wait(request);
  MPI_File_iread_at(file, own, in.data(), 7, MPI_INT, &request);
  wait(request);
  MPI_File_read_at_all_begin(file, own, in.data(), 8, MPI_INT);
  MPI_File_read_at_all_end(file, in.data(), none);
  MPI_File_read_shared(file, in.data(), 9, MPI_INT, none);
  MPI_File_read_at(file, 1988, in.data(), 100, MPI_INT, none);
  MPI_File_close(&file);
  require(MPI_File_open(world, "/no/such/file", MPI_MODE_RDONLY, MPI_INFO_NULL, &file) != 0);
}

/// Three ranks: in a line, in a star around rank 0, and with edges from lower to higher ranks.
void neighbours() {
  const int periodic = 0;
  MPI_Comm line = MPI_COMM_NULL;
  MPI_Cart_create(world, 1, &size, &periodic, 0, &line);
  MPI_Neighbor_alltoall(out.data(), 1, MPI_INT, in.data(), 1, MPI_INT, line);
  const std::array counts{2, 2};
  const std::array places{0, 10};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ineighbor_allgatherv(out.data(), 2, MPI_INT, in.data(), counts.data(), places.data(), MPI_INT,
                           line, &request);
  wait(request);

  const std::array ends{2, 3, 4};
  const std::array edges{1, 2, 0, 0};
  MPI_Comm star = MPI_COMM_NULL;
  MPI_Graph_create(world, 3, ends.data(), edges.data(), 0, &star);
  MPI_Neighbor_allgather(out.data(), 3, MPI_INT, in.data(), 3, MPI_INT, star);

  const std::array ranks{0, 1, 2, 3};
  MPI_Comm uphill = MPI_COMM_NULL;
  MPI_Dist_graph_create_adjacent(world, rank, ranks.data(), counts.data(), 2 - rank,
                                 &ranks[rank + 1], counts.data(), MPI_INFO_NULL, 0, &uphill);
  const std::array<MPI_Aint, 2> offsets{0, 64};
  const std::array types{MPI_DOUBLE, MPI_DOUBLE};
  MPI_Neighbor_alltoallw(out.data(), counts.data(), offsets.data(), types.data(), in.data(),
                         counts.data(), offsets.data(), types.data(), uphill);
}

/// Rank 0 alone, and facing it ranks 1 and 2.
void two_groups() {
  MPI_Comm own = MPI_COMM_NULL;
  MPI_Comm between = MPI_COMM_NULL;
  MPI_Comm_split(world, rank == 0 ? 0 : 1, rank, &own);
  MPI_Intercomm_create(own, 0, world, rank == 0 ? 1 : 0, 0, &between);
  const int first_of_pair = rank == 0 ? 0 : (rank == 1 ? MPI_ROOT : MPI_PROC_NULL);
  const int the_lone = rank == 0 ? MPI_ROOT : 0;
  MPI_Bcast(in.data(), 1, MPI_INT, first_of_pair, between);
  MPI_Reduce(out.data(), in.data(), 2, MPI_INT, MPI_SUM, the_lone, between);
  MPI_Gather(out.data(), 3, MPI_INT, in.data(), 3, MPI_INT, the_lone, between);
  MPI_Scatter(out.data(), 4, MPI_INT, in.data(), 4, MPI_INT, first_of_pair, between);
  MPI_Allgather(out.data(), 5, MPI_INT, in.data(), 5, MPI_INT, between);
  MPI_Alltoall(out.data(), 6, MPI_INT, in.data(), 6, MPI_INT, between);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature
void on_error(MPI_Comm* /*comm*/, int* /*error*/, ...) { send(5, 1, 0); }

void error_handler_that_sends() {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(on_error, &handler);
  MPI_Comm_set_errhandler(world, handler);
  if (rank == 0) MPI_Send(out.data(), 1, MPI_BYTE, 77, 0, world);
  if (rank == 1) receive(0, 0);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature
void ignore_error(MPI_Comm* /*comm*/, int* /*error*/, ...) {}

void handled_errors() {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(ignore_error, &handler);
  for (MPI_Comm comm : {world, MPI_COMM_SELF}) MPI_Comm_set_errhandler(comm, handler);
  MPI_Send(out.data(), 1, MPI_DATATYPE_NULL, 1 - rank, 0, world);
  MPI_Barrier(MPI_COMM_NULL);
  send(1, 1 - rank, -5);
  receive(77, 0);
  rank == 0 ? send(2, 1, 0) : receive(0, 0);
}

std::jmp_buf way_out;

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature
void jump_out(MPI_Comm* /*comm*/, int* /*error*/, ...) { std::longjmp(way_out, 1); }

void jump_from_handler() {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(jump_out, &handler);
  MPI_Comm_set_errhandler(world, handler);
  if (setjmp(way_out) == 0) send(1, 77, 0);
}

void threads_free_a_type_in_use() {
  if (rank == 1) {
    receive(0, 1);
    return receive(0, 0);
  }
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(3, MPI_INT, &type);
  MPI_Type_commit(&type);
  const std::jthread freeing([copy = type]() mutable {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    MPI_Type_free(&copy);
    send(0, 1, 1);
  });
  MPI_Ssend(out.data(), 1, type, 1, 0, world);
}

void freed_after_a_look() {
  if (rank == 0) return send(4, 1, 3);
  MPI_Request request = post_receive(MPI_ANY_SOURCE, MPI_ANY_TAG);
  for (int done = 0; done == 0;) MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
}

#ifdef OMPI_HAVE_MPI_EXT_PCOLLREQ
void extension() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPIX_Allreduce_init(out.data(), in.data(), 3, MPI_INT, MPI_SUM, world, MPI_INFO_NULL, &request);
  MPI_Start(&request);
  wait(request);
  MPI_Request_free(&request);
}
#endif

/// Both handles are given out again for something of another size or order.
void reused_handles() {
  for (int length = 1; length <= 3; ++length) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(length, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(world, 0, length % 2 == 0 ? -rank : rank, &comm);
    int position = 0;
    MPI_Comm_rank(comm, &position);
    position == 0 ? static_cast<void>(MPI_Send(out.data(), 1, type, 1, 0, comm))
                  : receive(0, 0, comm);
    MPI_Comm_free(&comm);
    MPI_Type_free(&type);
  }
}

void threads_on_one_tag() {
  const auto work = [](int bytes) {
    std::array<char, 8> mine{};
    for (int round = 0; round < 100; ++round) {
      std::array<MPI_Request, 2> requests{};
      MPI_Irecv(mine.data(), 8, MPI_BYTE, 1 - rank, 0, world, requests.data());
      MPI_Send(out.data(), bytes, MPI_BYTE, 1 - rank, 0, world);
      for (int done = 0; done == 0; std::this_thread::yield()) {
        MPI_Test(requests.data(), &done, MPI_STATUS_IGNORE);
      }
    }
  };
  const std::array team{std::jthread(work, 1), std::jthread(work, 2), std::jthread(work, 3)};
}

void spawn() {
  MPI_Comm other = MPI_COMM_NULL;
  MPI_Comm_get_parent(&other);
  const bool is_child = other != MPI_COMM_NULL;
  std::array<char*, 2> words{command_line[1], nullptr};
  if (!is_child) {
    MPI_Comm_spawn(command_line[0], words.data(), 1, MPI_INFO_NULL, 0, world, &other,
                   MPI_ERRCODES_IGNORE);
  }
  if (rank == 0) is_child ? receive(0, 0, other) : send(3, 0, 0, other);
  if (rank == 0) is_child ? send(4, 0, 0, other) : receive(MPI_ANY_SOURCE, 0, other);
  MPI_Barrier(other);
  if (is_child) std::puts("the child has run");
  if (size == 2) rank == 0 ? send(5, 1, 0) : receive(0, 0);
  MPI_Comm_disconnect(&other);
}

}  // namespace
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"one_sided", one_sided},
                       {"files", files},
                       {"neighbours", neighbours},
                       {"two_groups", two_groups},
                       {"error_handler_that_sends", error_handler_that_sends},
                       {"reused_handles", reused_handles},
                       {"threads_on_one_tag", threads_on_one_tag},
                       {"handled_errors", handled_errors},
                       {"jump_from_handler", jump_from_handler},
                       {"threads_free_a_type_in_use", threads_free_a_type_in_use},
                       {"freed_after_a_look", freed_after_a_look},
#ifdef OMPI_HAVE_MPI_EXT_PCOLLREQ
                       {"extension", extension},
#endif
                       {"spawn", spawn}});
}
