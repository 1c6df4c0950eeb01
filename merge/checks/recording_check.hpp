#pragma once

#include <optional>
#include <string>

#include "records/recording.hpp"

namespace tcmpi::checks {

/// Throws where no run can have this rank. The message starts with `file`.
void check_rank(const std::string& file, const RankInfo& info);

/// Makes a recording safe to merge. Checksums do not do that: a wild program can write over its
/// ring, and tcmpi then stores what it finds there.
///
/// Rows with impossible values are taken out and count as lost; the result then says so. Throws
/// where the whole is of no use. Both messages start with `file`.
std::optional<std::string> screen(const std::string& file, Recording& recording);

}  // namespace tcmpi::checks
