#include "store/row_packer.hpp"

#include <algorithm>
#include <stdexcept>

#include "store/table_io.hpp"

namespace tcmpi::store {
namespace {

constexpr std::size_t rows_in_cache = 256;

/// A plane for each byte of a row that belongs to a column. Those that vary point into `room`.
std::vector<Plane> take_apart(const Schema& schema, std::span<const std::byte> rows,
                              std::size_t chunk_rows, std::vector<std::byte>& room) {
  const std::size_t row_size = schema.row_size;
  const std::size_t count = rows.size() / row_size;
  const std::vector<std::byte> differing = differing_bits(rows, row_size);
  std::vector<Plane> planes(row_size);
  std::vector<std::size_t> varying;
  for (const Column& column : schema.columns) {
    for (std::size_t byte = column.offset; byte < column.offset + column.size; ++byte) {
      planes[byte].fill = rows[byte];
      if (differing[byte] != std::byte{}) varying.push_back(byte);
    }
  }
  room.resize(std::max(room.size(), varying.size() * chunk_rows));
  for (std::size_t first = 0; first < count; first += rows_in_cache) {
    const std::size_t length = std::min(rows_in_cache, count - first);
    for (std::size_t plane = 0; plane < varying.size(); ++plane) {
      const std::byte* __restrict in = &rows[first * row_size + varying[plane]];
      std::byte* __restrict out = &room[plane * chunk_rows + first];
#pragma GCC unroll 8
      for (std::size_t row = 0; row < length; ++row) out[row] = in[row * row_size];
    }
  }
  for (std::size_t plane = 0; plane < varying.size(); ++plane) {
    std::byte* const bytes = &room[plane * chunk_rows];
    std::fill(bytes + count, bytes + chunk_rows, std::byte{});
    planes[varying[plane]].bytes = bytes;
  }
  return planes;
}

}  // namespace

PackedChunk pack_rows(const Schema& schema, std::span<const std::byte> rows,
                      std::size_t chunk_rows) {
  thread_local ChunkPacker packer(ChunkPacker::Aim::quick);
  thread_local std::vector<std::byte> room;
  const std::vector<Plane> planes = take_apart(schema, rows, chunk_rows, room);
  const bool mostly_filled = is_mostly_filled(rows.size() / schema.row_size, chunk_rows);
  PackedChunk chunk;
  for (const Column& column : schema.columns) {
    if (column.style.delta) throw std::logic_error("a chunk by itself cannot hold differences");
    const auto packed = packer.pack(std::span(planes).subspan(column.offset, column.size),
                                    chunk_rows, column.style.noisy && mostly_filled);
    chunk.emplace_back(packed.begin(), packed.end());
  }
  return chunk;
}

}  // namespace tcmpi::store
