#pragma once

#include "records/rank_info.hpp"
#include "timeline/timeline.hpp"

namespace tcmpi::assembly {

/// A rank's binding, and the job as the first rank that knows it has it. Ranks come in their order.
void import_job(const RankInfo& info, timeline::Timeline& timeline);

}  // namespace tcmpi::assembly
