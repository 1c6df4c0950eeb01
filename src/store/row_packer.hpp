#pragma once

#include <span>
#include <vector>

#include "records/schema.hpp"

namespace tcmpi::store {

/// One chunk of each of a table's datasets, as it is stored.
using PackedChunk = std::vector<std::vector<std::byte>>;

/// Packs one chunk's rows by themselves, so any thread or machine may do it. That leaves no way to
/// store differences, and the table must have no such column.
PackedChunk pack_rows(const Schema& schema, std::span<const std::byte> rows,
                      std::size_t chunk_rows);

}  // namespace tcmpi::store
