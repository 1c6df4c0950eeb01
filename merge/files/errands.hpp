// What the leading merge process asks of those on other machines, and how they answer.
#pragma once

#include <filesystem>
#include <optional>

#include "assembly/digest.hpp"
#include "store/row_packer.hpp"
#include "team/link.hpp"

namespace tcmpi::files {

/// Nothing where anything is wrong with the file, which the leader then sees for itself.
std::optional<assembly::Digest> digest_elsewhere(team::Link& link,
                                                 const std::filesystem::path& file,
                                                 std::int64_t rank);

/// `table` is its position in the Timeline.
store::PackedChunk pack_elsewhere(team::Link& link, std::size_t table,
                                  std::span<const std::byte> rows, std::size_t chunk_rows);

/// The other end of either. `run` is the directory as this process knows it.
void run_errand(team::Link& link, const std::filesystem::path& run);

}  // namespace tcmpi::files
