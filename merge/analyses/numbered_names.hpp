// Programs number their ranges (`Batch 50`), which would give each its own row.
#pragma once

#include <string>
#include <vector>

namespace tcmpi::analyses {

/// The name with each run of digits as `#`.
std::string stem_of(const std::string& name);

/// For each name, its stem where at least three different names in the list share that stem, and
/// else the name itself: `conv1` and `conv2` are likely two things.
std::vector<std::string> fold_numbered(const std::vector<std::string>& names);

}  // namespace tcmpi::analyses
