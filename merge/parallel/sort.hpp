// Sorts a table by start. It reads and writes in few streams, so the table need not fit in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <vector>

namespace tcmpi::parallel {

/// A table whose rows begin with their start, a signed 64-bit number.
struct SortedTable {
  std::span<std::byte> rows;
  std::size_t row_size;
  /// Takes the sorted rows, piece after piece.
  std::function<void(std::span<const std::byte>)> append;
};

/// Ties keep their order. `table.rows` is left in no particular order. Where `new_ids` is not
/// null, it gets each row's new position.
void sort_rows(const SortedTable& table, std::vector<std::int64_t>* new_ids);

template <class Row>
void sort_by_start(std::vector<Row>& rows, std::vector<std::int64_t>* new_ids = nullptr) {
  static_assert(offsetof(Row, start) == 0 && sizeof(Row) % 8 == 0);
  std::vector<Row> sorted;
  sorted.reserve(rows.size());
  const auto append = [&](std::span<const std::byte> piece) {
    const auto* first = reinterpret_cast<const Row*>(piece.data());
    sorted.insert(sorted.end(), first, first + piece.size() / sizeof(Row));
  };
  sort_rows({std::as_writable_bytes(std::span(rows)), sizeof(Row), append}, new_ids);
  rows = std::move(sorted);
}

}  // namespace tcmpi::parallel
