#pragma once

#include <span>

#include "timeline/timeline.hpp"

namespace tcmpi::assembly {

/// What the rows and strings of one rank's own timeline are numbered in the whole.
class Renumbering {
 public:
  /// Adds the strings to `whole`. Rows are taken to go to the ends of its tables.
  Renumbering(const timeline::Timeline& own, timeline::Timeline& whole);

  /// For a table whose rows the ranks share.
  template <class Row>
  void place(std::vector<timeline::RowId>&& rows) {
    tables_[timeline::Timeline::index_of<Row>()].places = std::move(rows);
  }

  template <class Row>
  [[nodiscard]] timeline::RowId of(timeline::RowId row) const {
    return tables_[timeline::Timeline::index_of<Row>()](row);
  }

  template <class Row>
  void apply(std::span<Row> rows) const {
    apply(timeline::Timeline::index_of<Row>(), std::as_writable_bytes(rows));
  }

 private:
  struct Table {
    timeline::RowId first = 0;
    std::vector<timeline::RowId> places;

    timeline::RowId operator()(timeline::RowId row) const {
      if (row == timeline::no_row) return row;
      return places.empty() ? first + row : places[row];
    }
  };

  void apply(std::size_t table, std::span<std::byte> rows) const;

  std::vector<StringId> strings_;
  std::array<Table, timeline::Timeline::count> tables_;
};

}  // namespace tcmpi::assembly
