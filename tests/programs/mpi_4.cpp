// What MPI 4 added. tests/system/test_mpi_corners.py holds the answers.
#include <cstring>

#include "plain_messages.hpp"

namespace {

#if MPI_VERSION >= 4
void large_counts() {
  // 3 GiB that overlap in 128 KiB of memory.
  constexpr MPI_Count count = MPI_Count{3} << 13;
  MPI_Datatype block = MPI_DATATYPE_NULL;
  MPI_Datatype folded = MPI_DATATYPE_NULL;
  MPI_Type_contiguous_c(out.size(), MPI_BYTE, &block);
  MPI_Type_create_resized_c(block, 0, 0, &folded);
  MPI_Type_commit(&folded);
  rank == 0 ? MPI_Send_c(out.data(), count, folded, 1, 0, world)
            : MPI_Recv_c(in.data(), count, folded, 0, 0, world, MPI_STATUS_IGNORE);

  rank == 0 ? MPI_Bcast_c(in.data(), 7, MPI_INT, 0, world)
            : MPI_Bcast(in.data(), 7, MPI_INT, 0, world);
  const std::array<MPI_Count, 2> counts{1, 2};
  const std::array<MPI_Aint, 2> places{0, 10};
  MPI_Allgatherv_c(out.data(), rank + 1, MPI_INT, in.data(), counts.data(), places.data(), MPI_INT,
                   world);
}
#endif

/// Two partitioned requests and an ordinary message share a tag, and go in different orders.
void partitioned() {
  std::array<MPI_Request, 2> requests{};
  for (int which = 0; which < 2; ++which) {
    char* place = &(rank == 0 ? out : in)[1000 * which];
    rank == 0
        ? MPI_Psend_init(place, 4, which + 1, MPI_INT, 1, 0, world, MPI_INFO_NULL, &requests[which])
        : MPI_Precv_init(place, 4, which + 1, MPI_INT, 0, 0, world, MPI_INFO_NULL,
                         &requests[which]);
  }
  for (int round = 0; round < 3; ++round) {
    if (rank == 0) send(5, 1, 0);
    MPI_Start(&requests[rank]);
    MPI_Start(&requests[1 - rank]);
    for (MPI_Request request : requests) {
      if (rank == 0) MPI_Pready_range(0, 3, request);
    }
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    if (rank == 1) receive(0, 0);
  }
  for (MPI_Request& request : requests) MPI_Request_free(&request);
}

void persistent_collectives() {
  std::array<MPI_Request, 2> requests{};
  MPI_Allreduce_init(out.data(), in.data(), 3, MPI_INT, MPI_SUM, world, MPI_INFO_NULL,
                     &requests[0]);
  MPI_Bcast_init(&in[1000], 5, MPI_INT, 1, world, MPI_INFO_NULL, &requests[1]);
  for (int round = 0; round < 4; ++round) {
    if (rank == 0) MPI_Startall(2, requests.data());
    if (rank == 1) MPI_Start(&requests[1]);
    if (rank == 1) MPI_Start(&requests[0]);
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    MPI_Barrier(world);
  }
  for (MPI_Request& request : requests) MPI_Request_free(&request);
}

void exchanges() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isendrecv(out.data(), 3 + rank, MPI_BYTE, 1 - rank, 0, in.data(), 100, MPI_BYTE, 1 - rank, 0,
                world, &request);
  wait(request);
  MPI_Isendrecv_replace(in.data(), 10, MPI_BYTE, 1 - rank, 0, 1 - rank, 0, world, &request);
  wait(request);
  rank == 0 ? send(20, 1, 0) : receive(0, 0);
}

/// Without MPI_Init, there is no MPI_COMM_WORLD that anybody may touch.
int sessions_only() {
  MPI_Session session = MPI_SESSION_NULL;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_create_from_group(group, "tcmpi.test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Group_free(&group);
  MPI_Comm_rank(comm, &rank);
  rank == 0 ? send(6, 1, 0, comm) : receive(MPI_ANY_SOURCE, 0, comm);
  MPI_Barrier(comm);
  MPI_Comm_free(&comm);
  return MPI_Session_finalize(&session);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1 && std::strcmp(argv[1], "sessions_only") == 0) return sessions_only();
  return run_scenario(argc, argv, {
#if MPI_VERSION >= 4
    {"large_counts", large_counts},
#endif
        {"partitioned", partitioned}, {"persistent_collectives", persistent_collectives}, {
      "exchanges", exchanges
    }
  });
}
