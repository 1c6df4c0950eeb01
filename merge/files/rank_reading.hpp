#pragma once

#include <filesystem>
#include <optional>

#include "assembly/digest.hpp"

namespace tcmpi::files {

struct RankReading {
  assembly::Digest digest;
  std::optional<std::string> damage;  ///< what had to be left out
};

/// Of a rank file or a journal. Throws where it is unusable, or no longer holds that rank.
RankReading read_rank(const std::filesystem::path& path, std::int64_t rank);

}  // namespace tcmpi::files
