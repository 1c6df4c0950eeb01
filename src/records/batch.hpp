#pragma once

#include <string>
#include <utility>

#include "records/all.hpp"

namespace tcmpi::record {

/// Records on their way from a ring to a file: each kind's rows back to back, and new strings.
struct Batch {
  std::array<std::vector<std::byte>, All::count> rows;
  std::vector<std::pair<StringId, std::string>> strings;

  template <class Record>
  void add(const Record& record) {
    const auto* bytes = reinterpret_cast<const std::byte*>(&record);
    auto& table = rows[All::index_of<Record>()];
    table.insert(table.end(), bytes, bytes + sizeof record);
  }

  [[nodiscard]] std::size_t row_count(std::size_t kind) const {
    return rows[kind].size() / All::schemas()[kind].row_size;
  }

  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = 0;
    for (const auto& table : rows) total += table.size();
    return total;
  }

  void clear() {
    for (auto& table : rows) table.clear();
    strings.clear();
  }
};

}  // namespace tcmpi::record
