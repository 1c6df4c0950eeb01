#pragma once

#include <algorithm>
#include <functional>

#include "choices.hpp"
#include "records/schema.hpp"

namespace tcmpi::fuzz {

/// Changes one column, in one row or in all from there on.
inline void change_column(Choices& choose, const Schema& schema, std::span<std::byte> rows) {
  const std::size_t count = rows.size() / schema.row_size;
  const auto row = [&](std::size_t index) { return &rows[index * schema.row_size]; };
  const Column& column = choose.one_of(schema.columns);
  const std::size_t first = choose.below(count);
  const std::uint64_t old = column.load(row(first));
  const std::uint64_t value =
      choose.below(8) == 0 ? column.load(row(choose.below(count))) : choose.wild(old, column.size);
  const std::uint64_t how = choose.below(4);
  for (std::size_t index = first; index < (how < 2 ? first + 1 : count); ++index) {
    column.store(row(index), how == 3 ? column.load(row(index)) + (value - old) : value);
  }
}

/// Damages one of the tables that have rows: changes values, or drops or repeats rows.
template <class AnyTables>
void damage_a_table(Choices& choose, AnyTables& tables) {
  std::vector<std::function<void()>> ways;
  tables.for_each_table([&]<class Row>(std::vector<Row>& rows) {
    if (rows.empty()) return;
    ways.emplace_back([&] {
      const std::uint64_t how = choose.below(16);
      if (how > 2) {
        return change_column(choose, Row::schema(), std::as_writable_bytes(std::span(rows)));
      }
      const std::size_t row = choose.below(rows.size());
      if (how == 0) rows.resize(row);
      if (how == 1) rows[row] = rows[choose.below(rows.size())];
      if (how == 2) rows.clear();
    });
  });
  if (!ways.empty()) choose.one_of(ways)();
}

}  // namespace tcmpi::fuzz
