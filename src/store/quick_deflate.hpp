// Deflate and its checksum by ISA-L, which is several times as quick as zlib, where the build has
// it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tcmpi::store {

/// Appends a piece that refers to nothing before it and ends on a whole byte. False without ISA-L.
bool deflate_quickly(std::span<const std::byte> plain, std::vector<std::byte>& out);

/// Adler-32.
std::uint32_t checksum_of(std::span<const std::byte> plain);

}  // namespace tcmpi::store
