#pragma once

#include <map>

#include "analyses/scope.hpp"

namespace tcmpi::analyses {

/// How long some communication went on, and how much of that lies behind compute kernels.
struct Hiding {
  Nanos total = 0;
  Nanos hidden = 0;
};

/// For how long any of some lanes was busy.
struct GpuTime {
  Nanos compute = 0;  ///< kernels other than NCCL's
  Nanos kernels = 0;  ///< NCCL's too
  Nanos active = 0;   ///< copies and memsets too
  Hiding mpi{};       ///< the rank's messages and collectives, from posting to completion
  Hiding copies{};
  Hiding nccl{};
  Hiding communication{};  ///< any of those three
};

/// What one rank did on one GPU within the window.
struct Lane {
  Rank rank = no_rank;
  timeline::RowId device = timeline::no_row;
  bool whole = true;  ///< no GPU record of the rank is missing
  bool mpi_known = true;
  GpuTime own;
  GpuTime of_rank;    ///< on all its GPUs
  GpuTime of_device;  ///< from all its ranks; MPI counts only where that is one

  const timeline::GpuTotal* total = nullptr;  ///< in place of the times, after --summary
};

/// `lanes` are all those that make up the `whole`. Nothing where records are missing, or where it
/// would take the union of several summaries.
std::optional<GpuTime> busy_time(const std::vector<const Lane*>& lanes, GpuTime Lane::*whole);

/// A lane for each rank in the scope and each GPU that it gave work to, sorted by rank. A rank that
/// gave none while others did has an empty lane on each GPU that it opened.
std::vector<Lane> measure_gpu_time(const Scope& scope);

std::map<timeline::RowId, std::vector<const Lane*>> by_device(const std::vector<Lane>& lanes);

/// Whether all their events are there.
bool are_whole(const std::vector<const Lane*>& lanes);

/// How much of the lanes' communication lies behind their own compute kernels.
struct Overlap {
  std::optional<double> all;
  std::optional<double> mpi;
  std::optional<double> copies;
  std::optional<double> nccl;
  std::optional<Nanos> exposed;
};
Overlap measure_overlap(const std::vector<const Lane*>& lanes);

}  // namespace tcmpi::analyses
