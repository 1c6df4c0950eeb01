#pragma once

#include <nccl.h>

namespace examples {

/// NCCL's functions, looked up at run time so that the examples start on a machine without it.
struct Nccl {
  decltype(&ncclCommDestroy) comm_destroy;
  decltype(&ncclCommInitRank) comm_init_rank;
  decltype(&ncclGetErrorString) get_error_string;
  decltype(&ncclGetLastError) get_last_error;
  decltype(&ncclGetUniqueId) get_unique_id;
  decltype(&ncclGroupEnd) group_end;
  decltype(&ncclGroupStart) group_start;
  decltype(&ncclRecv) recv;
  decltype(&ncclSend) send;
};

/// Throws std::runtime_error where there is no NCCL.
const Nccl& nccl();

}  // namespace examples
