// A process's state from the files that read_journal_tail cannot serve. Both throw where the file
// is not usable, and leave the tables empty where it has no state.
#pragma once

#include "store/journal_tail.hpp"

namespace tcmpi::store {

Snapshot read_rank_state(const std::filesystem::path& path);

/// It reads the whole journal, for one whose end is torn or that has no tail.
Snapshot read_journal_state(const std::filesystem::path& path);

}  // namespace tcmpi::store
