#include "store/table_reader.hpp"

#include <algorithm>

#include "store/chunk_unpacker.hpp"

namespace tcmpi::store {
namespace {

constexpr std::size_t rows_in_cache = 256;

template <class Bits>
std::uint64_t add_up(std::span<std::byte> rows, std::size_t offset, std::size_t row_size,
                     std::uint64_t before) {
  auto sum = static_cast<Bits>(before);
  for (std::size_t at = offset; at < rows.size(); at += row_size) {
    Bits difference{};
    std::memcpy(&difference, rows.data() + at, sizeof difference);
    sum += difference;
    std::memcpy(rows.data() + at, &sum, sizeof sum);
  }
  return sum;
}

/// `planes` has one for each byte of a row.
void put_together(std::span<const Plane> planes, std::span<std::byte> rows) {
  const std::size_t row_size = planes.size();
  const std::size_t count = rows.size() / row_size;
  std::vector<std::byte> pattern(std::min(count, rows_in_cache) * row_size);
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    pattern[at] = at < row_size ? planes[at].fill : pattern[at - row_size];
  }
  for (std::size_t first = 0; first < count; first += rows_in_cache) {
    const std::size_t length = std::min(rows_in_cache, count - first);
    std::byte* const block = &rows[first * row_size];
    std::memcpy(block, pattern.data(), length * row_size);
    for (std::size_t byte = 0; byte < row_size; ++byte) {
      if (planes[byte].bytes == nullptr) continue;
      const std::byte* __restrict in = planes[byte].bytes + first;
      std::byte* __restrict out = block + byte;
#pragma GCC unroll 8
      for (std::size_t row = 0; row < length; ++row) out[row * row_size] = in[row];
    }
  }
}

}  // namespace

std::size_t count_rows(const Hdf5Input& file, const Schema& schema) {
  if (!file.has(schema.name)) return 0;
  return file.open_dataset(dataset_name(schema.name, schema.columns.front())).length;
}

TableReader::TableReader(const Hdf5Input& file, const std::string& group, const Schema& schema)
    : file_(file), row_size_(schema.row_size) {
  const auto lock = enter_hdf5();
  if (!file.has(group)) return;
  for (const Column& column : schema.columns) {
    if (column.style.since > file.version()) continue;
    Hdf5Input::Dataset dataset = file.open_dataset(dataset_name(group, column));
    if (sources_.empty()) rows_ = dataset.length;
    if (dataset.length != rows_) {
      file.fail("is damaged at " + dataset.name + " (its length differs from its table's)");
    }
    const IntegerType type = stored_type(column, dataset.delta);
    const bool is_in_pieces = rows_ >= fewest_rows_for_pieces && file.is_as_written(dataset, type);
    sources_.push_back({&column, std::move(dataset), type, is_in_pieces});
  }
}

TableReader::~TableReader() {
  const auto lock = enter_hdf5();
  sources_.clear();
}

std::size_t TableReader::rows_in(std::size_t chunk) const {
  return std::min(chunk_rows_for(rows_), rows_ - chunk * chunk_rows_for(rows_));
}

void TableReader::read_planes(const Source& source, std::size_t chunk, std::span<Plane> planes,
                              std::byte*& room) const {
  thread_local ChunkUnpacker unpacker;
  thread_local std::vector<std::byte> stored;
  const std::size_t chunk_rows = chunk_rows_for(rows_);
  if (source.is_in_pieces &&
      file_.read_packed_chunk(source.dataset, chunk * chunk_rows, source.type, stored)) {
    std::byte* const start = room;
    if (unpacker.unpack(stored, chunk_rows, planes, room)) return;
    room = start;
  }
  // HDF5 reads what other tools wrote, and names what is wrong with a damaged chunk.
  const std::size_t count = rows_in(chunk);
  stored.resize(count * planes.size());
  file_.read(source.dataset, chunk * chunk_rows, source.type, stored);
  for (std::size_t byte = 0; byte < planes.size(); ++byte, room += count) {
    for (std::size_t row = 0; row < count; ++row) room[row] = stored[row * planes.size() + byte];
    planes[byte] = {.bytes = room};
  }
}

void TableReader::read(std::size_t chunk, std::span<std::byte> rows) const {
  thread_local std::vector<std::byte> varying;
  varying.resize(std::max(varying.size(), row_size_ * chunk_rows_for(rows_)));
  std::byte* room = varying.data();
  std::vector<Plane> planes(row_size_);
  for (const Source& source : sources_) {
    read_planes(source, chunk, std::span(planes).subspan(source.column->offset, source.type.size),
                room);
  }
  put_together(planes, rows);
}

void TableReader::add_up_differences(std::span<std::byte> rows) {
  for (Source& source : sources_) {
    if (!source.dataset.delta) continue;
    const auto add = source.type.size == 8   ? add_up<std::uint64_t>
                     : source.type.size == 4 ? add_up<std::uint32_t>
                     : source.type.size == 2 ? add_up<std::uint16_t>
                                             : add_up<std::uint8_t>;
    source.sum = add(rows, source.column->offset, row_size_, source.sum);
  }
}

}  // namespace tcmpi::store
