#pragma once

#include <algorithm>
#include <string>
#include <utility>

#include "records/all.hpp"

namespace tcmpi::record {

/// One kind's rows, back to back.
class RowBytes {
 public:
  /// Makes room for `size` more bytes, and says where they start. Only fill_to() keeps them.
  std::byte* room_for(std::size_t size) {
    if (size_ + size > storage_.size())
      storage_.resize(std::max(2 * storage_.size(), size_ + size));
    return storage_.data() + size_;
  }
  void fill_to(const std::byte* end) { size_ = end - storage_.data(); }
  void clear() { size_ = 0; }

  [[nodiscard]] std::span<const std::byte> bytes() const { return {storage_.data(), size_}; }
  std::span<std::byte> bytes_to_change() { return {storage_.data(), size_}; }

 private:
  std::vector<std::byte> storage_;
  std::size_t size_ = 0;
};

/// Records on their way from a ring to a file: each kind's rows, and new strings.
struct Batch {
  std::array<RowBytes, All::count> tables;
  std::vector<std::pair<StringId, std::string>> strings;

  template <class Record>
  void add(const Record& record) {
    RowBytes& table = tables[All::index_of<Record>()];
    std::byte* place = table.room_for(sizeof record);
    std::memcpy(place, &record, sizeof record);
    table.fill_to(place + sizeof record);
  }

  template <class Record>
  [[nodiscard]] std::span<const Record> rows() const {
    const auto bytes = tables[All::index_of<Record>()].bytes();
    return {reinterpret_cast<const Record*>(bytes.data()), bytes.size() / sizeof(Record)};
  }

  [[nodiscard]] std::size_t row_count(std::size_t kind) const {
    return tables[kind].bytes().size() / All::schemas()[kind].row_size;
  }

  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = 0;
    for (const RowBytes& table : tables) total += table.bytes().size();
    return total;
  }

  void clear() {
    for (RowBytes& table : tables) table.clear();
    strings.clear();
  }
};

}  // namespace tcmpi::record
