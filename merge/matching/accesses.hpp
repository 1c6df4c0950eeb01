#pragma once

#include "matching/rank_index.hpp"

namespace tcmpi::matching {

/// Adds one rank's one-sided accesses to its own timeline, and gives the ids of their calls.
std::vector<record::CallId> list_one_sided(const RankIndex& rank, timeline::Timeline& own);

void list_file_accesses(const RankIndex& rank, timeline::Timeline& own);

}  // namespace tcmpi::matching
