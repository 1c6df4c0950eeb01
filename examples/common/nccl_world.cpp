#include "nccl_world.hpp"

#include <mpi.h>

#include <exception>

namespace examples {
namespace {

std::string describe(ncclResult_t result) {
  return std::string("NCCL: ") + nccl().get_error_string(result) + ": " +
         nccl().get_last_error(nullptr);
}

}  // namespace

void check(ncclResult_t result) {
  if (result != ncclSuccess) throw std::runtime_error(describe(result));
}

NcclWorld::NcclWorld(Place place) {
  ncclUniqueId id{};
  if (place.rank == 0) check(nccl().get_unique_id(&id));
  MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
  const ncclResult_t result = nccl().comm_init_rank(&communicator_, place.size, id, place.rank);
  if (result == ncclInvalidUsage) {
    throw std::runtime_error(describe(result) +
                             "\nNCCL refuses ranks that share a GPU. Start one rank for each GPU, "
                             "or give each rank its own value of NCCL_HOSTID.");
  }
  check(result);
}

NcclWorld::~NcclWorld() {
  // After an error this could wait for peers for ever, where the job is about to be aborted.
  if (std::uncaught_exceptions() == 0) nccl().comm_destroy(communicator_);
}

}  // namespace examples
