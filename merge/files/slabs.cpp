#include "files/slabs.hpp"

#include <algorithm>

#include "paging/paging.hpp"
#include "parallel/tasks.hpp"
#include "store/table_io.hpp"

namespace tcmpi::files {
namespace {

using timeline::RowId;
using timeline::Timeline;

constexpr std::size_t rows_per_slab = 1 << 16;

struct Slab {
  TCMPI_TABLE(Slab, "slab", (Nanos, start, as::nanos));
};

/// Where a slab begins in one table, and how many earlier rows are still open then.
struct SlabEntry {
  TCMPI_TABLE(SlabEntry, "slab_entry", (RowId, first_row, as::row), (std::int64_t, open_rows, as::number));
};

struct OpenRow {
  TCMPI_TABLE(OpenRow, "slab_open", (RowId, row, as::row));
};

/// A table of timed rows, whatever else they hold.
class TimedTable {
 public:
  template <timeline::Timed Row>
  explicit TimedTable(const std::vector<Row>& rows)
      : name(Row::schema().name),
        size(rows.size()),
        rows_(reinterpret_cast<const std::byte*>(rows.data())),
        row_size_(sizeof(Row)) {
    static_assert(offsetof(Row, start) == 0 && offsetof(Row, duration) == sizeof(Nanos));
  }

  [[nodiscard]] Nanos start(std::size_t row) const { return times_of(row)[0]; }
  [[nodiscard]] Nanos end(std::size_t row) const { return start(row) + times_of(row)[1]; }

  /// The first row that starts after `time`. It is not before `from`, and seldom far behind it.
  [[nodiscard]] std::size_t first_after(Nanos time, std::size_t from) const {
    while (from + rows_per_slab < size && start(from + rows_per_slab) <= time) {
      from += rows_per_slab;
    }
    for (std::size_t step = rows_per_slab; step > 0; step /= 2) {
      if (from + step <= size && start(from + step - 1) <= time) from += step;
    }
    return from;
  }

  std::string name;
  std::size_t size;

 private:
  [[nodiscard]] const Nanos* times_of(std::size_t row) const {
    return reinterpret_cast<const Nanos*>(rows_ + row * row_size_);
  }

  const std::byte* rows_;
  std::size_t row_size_;
};

/// Cuts time so that no table has many more than rows_per_slab rows in a slab.
std::vector<Slab> choose_slabs(const std::vector<TimedTable>& tables) {
  std::vector<Slab> slabs;
  std::vector<std::size_t> later(tables.size());
  for (Nanos start = 0; start != INT64_MAX;) {
    slabs.push_back({start});
    Nanos next = INT64_MAX;
    for (std::size_t at = 0; at < tables.size(); ++at) {
      paging::keep_within_limit();
      later[at] = tables[at].first_after(start, later[at]);
      if (later[at] + rows_per_slab < tables[at].size) {
        next = std::min(next, tables[at].start(later[at] + rows_per_slab));
      }
    }
    start = next;
  }
  return slabs;
}

struct SlabIndex {
  std::vector<SlabEntry> entries;
  std::vector<OpenRow> open;
};

SlabIndex index_of(const TimedTable& table, const std::vector<Slab>& slabs) {
  SlabIndex index;
  std::vector<OpenRow> open;
  std::size_t next = 0;
  for (const Slab& slab : slabs) {
    std::erase_if(open, [&](OpenRow earlier) { return table.end(earlier.row) <= slab.start; });
    for (; next < table.size && table.start(next) < slab.start; ++next) {
      if (table.end(next) > slab.start) open.push_back({static_cast<RowId>(next)});
    }
    index.entries.push_back({static_cast<RowId>(next), std::ssize(open)});
    index.open.insert(index.open.end(), open.begin(), open.end());
  }
  return index;
}

}  // namespace

void write_slabs(store::Hdf5Output& file, const Timeline& timeline) {
  std::vector<TimedTable> tables;
  timeline.for_each_table([&]<class Row>(const std::vector<Row>& rows) {
    if constexpr (timeline::Timed<Row>) {
      if (!rows.empty()) tables.emplace_back(rows);
    }
  });
  const std::vector<Slab> slabs = choose_slabs(tables);
  write_table(file, slabs);
  const auto make_index = [&](std::size_t at) -> parallel::Delivery {
    return [&, table = "/" + tables[at].name, index = index_of(tables[at], slabs)] {
      write_table(file, index.entries, SlabEntry::schema().name + table);
      write_table(file, index.open, OpenRow::schema().name + table);
    };
  };
  parallel::in_order({.tasks = tables.size(), .run = make_index});
}

}  // namespace tcmpi::files
