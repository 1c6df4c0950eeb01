#pragma once

#include "matching/rank_index.hpp"

namespace tcmpi::matching {

/// Adds the one-sided and file accesses, linked to their calls and still without times.
void link_accesses(const std::vector<RankIndex>& ranks, timeline::Timeline& timeline);

}  // namespace tcmpi::matching
