// Communication whose every message is known. tests/system/test_mpi.py holds the answers.
#include <array>
#include <climits>
#include <thread>
#include <vector>

#include "plain_messages.hpp"

// The checker cannot follow requests through arrays, tests and frees, which are the point here.
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
namespace {

/// Completes two requests and a null one in the `form`-th way.
void complete(int form, std::array<MPI_Request, 3>& all) {
  int flag = 0;
  int index = 0;
  std::array<int, 3> indices{};
  while (all[0] != MPI_REQUEST_NULL || all[2] != MPI_REQUEST_NULL) {
    MPI_Request* one = &all[all[0] != MPI_REQUEST_NULL ? 0 : 2];
    if (form == 0) MPI_Wait(one, MPI_STATUS_IGNORE);
    if (form == 1) MPI_Test(one, &flag, MPI_STATUS_IGNORE);
    if (form == 2) MPI_Waitall(3, all.data(), MPI_STATUSES_IGNORE);
    if (form == 3) MPI_Testall(3, all.data(), &flag, MPI_STATUSES_IGNORE);
    if (form == 4) MPI_Waitany(3, all.data(), &index, MPI_STATUS_IGNORE);
    if (form == 5) MPI_Testany(3, all.data(), &index, &flag, MPI_STATUS_IGNORE);
    if (form == 6) MPI_Waitsome(3, all.data(), &index, indices.data(), MPI_STATUSES_IGNORE);
    if (form == 7) MPI_Testsome(3, all.data(), &index, indices.data(), MPI_STATUSES_IGNORE);
  }
}

void completions() {
  for (int form = 0; form < 8; ++form) {
    std::array<MPI_Request, 3> all{post_receive(MPI_ANY_SOURCE, MPI_ANY_TAG), MPI_REQUEST_NULL};
    MPI_Issend(out.data(), 100 + form, MPI_BYTE, 1 - rank, form, world, &all[2]);
    complete(form, all);
  }
}

void send_modes() {
  std::vector<char> space(4096);
  MPI_Buffer_attach(space.data(), static_cast<int>(space.size()));
  std::vector<MPI_Request> requests(rank == 1 ? 8 : 4);
  for (int tag = 0; rank == 1 && tag < 8; ++tag) requests[tag] = post_receive(0, tag);
  MPI_Barrier(world);
  if (rank == 0) {
    int tag = 0;
    for (const auto mode : {MPI_Send, MPI_Bsend, MPI_Ssend, MPI_Rsend}) {
      mode(out.data(), tag, MPI_BYTE, 1, tag, world);
      ++tag;
    }
    for (const auto mode : {MPI_Isend, MPI_Ibsend, MPI_Issend, MPI_Irsend}) {
      mode(out.data(), tag, MPI_BYTE, 1, tag, world, &requests[tag - 4]);
      ++tag;
    }
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  MPI_Sendrecv(out.data(), 8, MPI_BYTE, 1 - rank, 8, in.data(), 99, MPI_BYTE, MPI_ANY_SOURCE, 8,
               world, MPI_STATUS_IGNORE);
  MPI_Sendrecv_replace(in.data(), 9, MPI_BYTE, 1 - rank, 9, 1 - rank, 9, world, MPI_STATUS_IGNORE);
  void* address = nullptr;
  int length = 0;
  MPI_Buffer_detach(&address, &length);
}

void not_messages() {
  send(5, MPI_PROC_NULL, 0);
  receive(MPI_PROC_NULL, 0);
  wait(post_receive(MPI_PROC_NULL, 0));
  wait(MPI_REQUEST_NULL);
  MPI_Request waited = post_receive(1 - rank, 0);
  MPI_Request freed = post_receive(MPI_ANY_SOURCE, MPI_ANY_TAG);
  MPI_Cancel(&waited);
  MPI_Cancel(&freed);
  wait(waited);
  MPI_Request_free(&freed);
  MPI_Barrier(world);
  rank == 0 ? send(0, 1, 0) : receive(0, 0);
}

void posting_order() {
  if (rank == 0) {
    for (const int bytes : {10, 20, 30}) send(bytes, 1, 7);
    return;
  }
  MPI_Request first = post_receive(MPI_ANY_SOURCE, MPI_ANY_TAG);
  MPI_Request second = post_receive(0, 7);
  receive(0, 7);
  wait(second);
  wait(first);
}

void many_requests() {
  std::vector<MPI_Request> requests(2000);
  for (int index = 0; index < 1000; ++index) {
    MPI_Irecv(&in[index], 1, MPI_BYTE, 1 - rank, index % 3, world, &requests[index]);
    MPI_Isend(out.data(), 1, MPI_BYTE, 1 - rank, index % 3, world, &requests[1000 + index]);
  }
  MPI_Waitall(2000, requests.data(), MPI_STATUSES_IGNORE);
}

void persistent_and_probed() {
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 0) MPI_Send_init(out.data(), 11, MPI_BYTE, 1, 0, world, &request);
  if (rank == 1) MPI_Recv_init(in.data(), 99, MPI_BYTE, MPI_ANY_SOURCE, 0, world, &request);
  for (int round = 0; round < 3; ++round) {
    round == 0 ? MPI_Start(&request) : MPI_Startall(1, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);  // now at rest
  }
  MPI_Request_free(&request);
  if (rank == 0) {
    for (const int bytes : {12, 13, 14}) send(bytes, 1, 0);
    return;
  }
  MPI_Message first = MPI_MESSAGE_NULL;
  MPI_Message second = MPI_MESSAGE_NULL;
  MPI_Mprobe(0, 0, world, &first, MPI_STATUS_IGNORE);
  for (int found = 0; found == 0;) MPI_Improbe(0, 0, world, &found, &second, MPI_STATUS_IGNORE);
  receive(0, 0);
  MPI_Imrecv(in.data(), 99, MPI_BYTE, &second, &request);
  wait(request);
  MPI_Mrecv(in.data(), 99, MPI_BYTE, &first, MPI_STATUS_IGNORE);
}

void datatypes() {
  MPI_Datatype strided = MPI_DATATYPE_NULL;
  MPI_Type_vector(10, 1, 5, MPI_INT, &strided);
  MPI_Type_commit(&strided);
  rank == 0 ? MPI_Send(out.data(), 2, strided, 1, 0, world)
            : MPI_Recv(in.data(), 500, MPI_INT, 0, 0, world, MPI_STATUS_IGNORE);
  MPI_Type_free(&strided);

  // 3 GiB that overlap in 128 KiB of memory.
  MPI_Datatype block = MPI_DATATYPE_NULL;
  MPI_Datatype folded = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(out.size(), MPI_BYTE, &block);
  MPI_Type_create_resized(block, 0, 0, &folded);
  MPI_Type_commit(&folded);
  rank == 0 ? MPI_Send(out.data(), 3 << 13, folded, 1, 1, world)
            : MPI_Recv(in.data(), 3 << 13, folded, 0, 1, world, MPI_STATUS_IGNORE);
}

void communicators() {
  MPI_Comm half = MPI_COMM_NULL;  // 2,0 and 3,1
  MPI_Comm_split(world, rank % 2, -rank, &half);
  rank >= 2 ? send(1, 1, 0, half) : receive(MPI_ANY_SOURCE, 0, half);

  MPI_Comm between = MPI_COMM_NULL;
  MPI_Intercomm_create(half, 0, world, rank % 2 == 0 ? 3 : 2, 0, &between);
  if (rank == 0) send(2, 0, 0, between);
  if (rank == 3) wait(post_receive(MPI_ANY_SOURCE, 0, between));
  const int root = rank == 0 ? MPI_ROOT : (rank == 2 ? MPI_PROC_NULL : 1);
  MPI_Bcast(in.data(), 5, MPI_BYTE, root, between);

  // Twins with the same members and tag, whose messages are received in the other order.
  std::array<MPI_Comm, 2> twins{};
  MPI_Request made = MPI_REQUEST_NULL;
  MPI_Comm_dup(world, twins.data());
  MPI_Comm_idup(world, &twins[1], &made);
  wait(made);
  for (int twin = 0; rank == 0 && twin < 2; ++twin) send(3 + twin, 1, 0, twins[twin]);
  if (rank == 1) receive(0, 0, twins[1]);
  MPI_Request outlives = rank == 1 ? post_receive(MPI_ANY_SOURCE, 0, twins[0]) : MPI_REQUEST_NULL;
  for (MPI_Comm& twin : twins) MPI_Comm_free(&twin);
  wait(outlives);

  MPI_Comm some = MPI_COMM_NULL;  // 1,2,3 in a handle that was just freed
  MPI_Comm_split(world, rank == 0 ? MPI_UNDEFINED : 0, rank, &some);
  if (rank == 1) send(6, 2, 0, some);
  if (rank == 3) receive(0, 0, some);
}

void collectives() {
  const std::array<int, 3> counts{1, 2, 3};
  const std::array<int, 3> places{0, 10, 20};
  const std::array<int, 3> own{rank + 1, rank + 1, rank + 1};
  const bool root = rank == 1;
  MPI_Datatype garbage = MPI_DATATYPE_NULL;
  MPI_Datatype at_root = root ? MPI_INT : garbage;
  MPI_Datatype off_root = root ? garbage : MPI_INT;
  MPI_Bcast(in.data(), 2, MPI_INT, 1, world);
  MPI_Reduce(root ? MPI_IN_PLACE : out.data(), in.data(), 3, MPI_INT, MPI_SUM, 1, world);
  MPI_Allreduce(MPI_IN_PLACE, in.data(), 4, MPI_INT, MPI_SUM, world);
  MPI_Gather(root ? MPI_IN_PLACE : out.data(), root ? INT_MAX : 5, off_root, in.data(), 5, at_root,
             1, world);
  MPI_Gatherv(out.data(), rank + 1, MPI_INT, in.data(), root ? counts.data() : nullptr,
              places.data(), at_root, 1, world);
  MPI_Scatter(out.data(), 6, at_root, root ? MPI_IN_PLACE : in.data(), 6, off_root, 1, world);
  MPI_Scatterv(out.data(), root ? counts.data() : nullptr, places.data(), at_root, in.data(),
               rank + 1, MPI_INT, 1, world);
  MPI_Allgather(MPI_IN_PLACE, INT_MAX, garbage, in.data(), 7, MPI_INT, world);
  MPI_Allgatherv(out.data(), rank + 1, MPI_INT, in.data(), counts.data(), places.data(), MPI_INT,
                 world);
  MPI_Alltoall(MPI_IN_PLACE, INT_MAX, garbage, in.data(), 8, MPI_INT, world);
  MPI_Alltoallv(out.data(), counts.data(), places.data(), MPI_INT, in.data(), own.data(),
                places.data(), MPI_INT, world);
  MPI_Reduce_scatter(out.data(), in.data(), counts.data(), MPI_INT, MPI_SUM, world);
  MPI_Scan(out.data(), in.data(), 9, MPI_INT, MPI_SUM, world);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(out.data(), in.data(), 10, MPI_INT, MPI_SUM, world, &request);
  wait(request);
}

void polls() {
  MPI_Request request = post_receive(1 - rank, 0);
  int flag = 0;
  for (int poll = 0; poll < 500'000; ++poll) {
    MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    MPI_Request finished = MPI_REQUEST_NULL;
    MPI_Testall(1, &finished, &flag, MPI_STATUSES_IGNORE);
    MPI_Iprobe(1 - rank, 1, world, &flag, MPI_STATUS_IGNORE);
  }
  MPI_Barrier(world);
  send(1, 1 - rank, 0);
  wait(request);
}

int class_of(int error) {
  MPI_Error_class(error, &error);
  return error;
}

void errors() {
  MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  require(class_of(MPI_Send(out.data(), 1, MPI_BYTE, 77, 0, world)) == MPI_ERR_RANK);
  require(class_of(MPI_Send(out.data(), 1, MPI_DATATYPE_NULL, 0, 0, world)) == MPI_ERR_TYPE);
  require(class_of(MPI_Waitall(1, nullptr, MPI_STATUSES_IGNORE)) ==
          class_of(PMPI_Waitall(1, nullptr, MPI_STATUSES_IGNORE)));
  if (rank == 0) {
    for (const int bytes : {50, 60, 7}) send(bytes, 1, 0);
    return;
  }
  require(class_of(MPI_Recv(in.data(), 5, MPI_BYTE, 0, 0, world, MPI_STATUS_IGNORE)) ==
          MPI_ERR_TRUNCATE);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(in.data(), 5, MPI_BYTE, 0, 0, world, &request);
  require(class_of(MPI_Wait(&request, MPI_STATUS_IGNORE)) == MPI_ERR_TRUNCATE);
  receive(0, 0);
}

void nested() {
  const auto on_delete = [](MPI_Comm comm, int /*key*/, void* /*value*/, void* /*extra*/) {
    rank == 0 ? send(1, 1, 0, comm) : receive(0, 0, comm);
    return MPI_SUCCESS;
  };
  int key = 0;
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, nullptr);
  MPI_Comm_dup(world, &copy);
  MPI_Comm_set_attr(copy, key, nullptr);
  MPI_Comm_free(&copy);
}

/// Leaves a row in each of the MPI tables.
void sampler() {
  polls();
  nested();
}

void threads() {
  const auto work = [](int tag) {
    std::array<char, 8> mine{};
    for (int round = 0; round < 200; ++round) {
      std::array<MPI_Request, 2> requests{};
      MPI_Irecv(mine.data(), 8, MPI_BYTE, 1 - rank, tag, world, requests.data());
      MPI_Issend(out.data(), tag + 1, MPI_BYTE, 1 - rank, tag, world, &requests[1]);
      for (int done = 0; done == 0; std::this_thread::yield()) {
        MPI_Testall(2, requests.data(), &done, MPI_STATUSES_IGNORE);
      }
    }
  };
  const std::array<std::jthread, 3> team{std::jthread(work, 0), std::jthread(work, 1),
                                         std::jthread(work, 2)};
}

}  // namespace
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"barrier", [] { MPI_Barrier(world); }},
                       {"completions", completions},
                       {"send_modes", send_modes},
                       {"not_messages", not_messages},
                       {"posting_order", posting_order},
                       {"many_requests", many_requests},
                       {"persistent_and_probed", persistent_and_probed},
                       {"datatypes", datatypes},
                       {"communicators", communicators},
                       {"collectives", collectives},
                       {"polls", polls},
                       {"errors", errors},
                       {"nested", nested},
                       {"sampler", sampler},
                       {"threads", threads}});
}
