#pragma once

#include "records/rank_info.hpp"

namespace tcmpi::launcher {

/// Notes the GPUs that this process is shown, and its Slurm job. `info` has the rank already.
void describe_allocation(RankInfo& info);

}  // namespace tcmpi::launcher
