#include "files/timeline_file.hpp"

#include <algorithm>

#include "checks/timeline_check.hpp"
#include "store/table_io.hpp"

namespace tcmpi::files {
namespace {

using timeline::RowId;
using timeline::Timeline;

constexpr const char* format = "tcmpi-timeline";
constexpr std::size_t rows_per_slab = 1 << 16;

// Slabs let a reader take any stretch of time, forwards or backwards, without reading the rest.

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

/// Cuts time so that no table has many more than rows_per_slab rows in a slab.
std::vector<Slab> choose_slabs(const Timeline& timeline) {
  std::vector<Slab> slabs;
  for (Nanos start = 0; start != INT64_MAX;) {
    slabs.push_back({start});
    Nanos next = INT64_MAX;
    timeline.for_each_table([&]<class Row>(const std::vector<Row>& rows) {
      if constexpr (timeline::Timed<Row>) {
        const std::size_t later =
            std::partition_point(rows.begin(), rows.end(),
                                 [&](const Row& row) { return row.start <= start; }) -
            rows.begin();
        if (later + rows_per_slab < rows.size()) {
          next = std::min(next, rows[later + rows_per_slab].start);
        }
      }
    });
    start = next;
  }
  return slabs;
}

template <class Row>
void write_slab_index(store::Hdf5Output& file, const std::vector<Slab>& slabs,
                      const std::vector<Row>& rows) {
  if (rows.empty()) return;
  std::vector<SlabEntry> entries;
  std::vector<OpenRow> all_open;
  std::vector<OpenRow> open;
  RowId next = 0;
  for (const Slab& slab : slabs) {
    for (; next < std::ssize(rows) && rows[next].start < slab.start; ++next) open.push_back({next});
    std::erase_if(open, [&](OpenRow earlier) { return end_of(rows[earlier.row]) <= slab.start; });
    entries.push_back({next, std::ssize(open)});
    all_open.insert(all_open.end(), open.begin(), open.end());
  }
  const std::string table = std::string("/") + Row::schema().name;
  write_table(file, entries, SlabEntry::schema().name + table);
  write_table(file, all_open, OpenRow::schema().name + table);
}

Timeline read_header(const store::Hdf5Input& file) {
  Timeline timeline;
  timeline::RunInfo::for_each_field(
      timeline.info, [&](const char* name, auto& field) { file.read_attribute(name, field); });
  read_table(file, timeline.rows<timeline::Process>());
  return timeline;
}

}  // namespace

void write_timeline(const std::filesystem::path& path, const Timeline& timeline) {
  store::Hdf5Output file(path, format);
  timeline::RunInfo::for_each_field(timeline.info, [&](const char* name, const auto& field) {
    file.set_attribute("/", name, field);
  });
  write_strings(file, timeline.strings);
  const std::vector<Slab> slabs = choose_slabs(timeline);
  write_table(file, slabs);
  timeline.for_each_table([&]<class Row>(const std::vector<Row>& rows) {
    write_table(file, rows);
    if constexpr (timeline::Timed<Row>) write_slab_index(file, slabs, rows);
  });
  file.commit();
}

Timeline read_timeline(const std::filesystem::path& path) {
  const store::Hdf5Input file(path, format);
  Timeline timeline = read_header(file);
  timeline.strings = read_strings(file);
  timeline.for_each_table([&](auto& rows) { read_table(file, rows); });
  if (const auto flaw = checks::find_flaw(timeline)) file.fail(*flaw);
  return timeline;
}

Timeline read_timeline_header(const std::filesystem::path& path) {
  return read_header(store::Hdf5Input(path, format));
}

}  // namespace tcmpi::files
