#pragma once

#include "nccl_library.hpp"
#include "program.hpp"

namespace examples {

/// Throws std::runtime_error, with NCCL's own account of the failure.
void check(ncclResult_t result);

/// An NCCL communicator with the ranks of MPI_COMM_WORLD, each on its current GPU. Collective.
class NcclWorld {
 public:
  explicit NcclWorld(Place place);
  ~NcclWorld();
  NcclWorld(const NcclWorld&) = delete;
  NcclWorld& operator=(const NcclWorld&) = delete;

  [[nodiscard]] ncclComm_t get() const { return communicator_; }

 private:
  ncclComm_t communicator_ = nullptr;
};

}  // namespace examples
