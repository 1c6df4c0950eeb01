#include "store/rank_state.hpp"

#include "store/rank_file.hpp"
#include "store/table_io.hpp"

namespace tcmpi::store {
namespace {

/// A process may have millions of others.
void keep_strings_in_use(Snapshot& snapshot, const Strings& strings) {
  snapshot.for_each_table([&]<class Row>(const std::vector<Row>& rows) {
    for (const Column& column : Row::schema().columns) {
      if (std::string_view(column.style.unit) != as::string.unit) continue;
      for (const Row& row : rows) {
        const auto id =
            static_cast<StringId>(column.load(reinterpret_cast<const std::byte*>(&row)));
        if (id < strings.size()) snapshot.strings.try_emplace(id, strings[id]);
      }
    }
  });
}

}  // namespace

Snapshot read_rank_state(const std::filesystem::path& path) {
  Snapshot snapshot;
  snapshot.info = read_rank_info(path);
  const Hdf5Input file(path, "tcmpi-rank");
  snapshot.for_each_table([&](auto& rows) { read_table(file, rows); });
  if (!snapshot.rows<record::ProcessState>().empty()) {
    keep_strings_in_use(snapshot, read_strings(file));
  }
  return snapshot;
}

Snapshot read_journal_state(const std::filesystem::path& path) {
  const JournalReader journal(path);
  Snapshot snapshot;
  snapshot.info = journal.info();
  snapshot.for_each_table([&]<class Row>(std::vector<Row>& rows) {
    PlaneCoder coder(Row::schema());
    journal.read_planes(record::All::index_of<Row>(), [&](const PlaneRows& planes) {
      rows.resize(rows.size() + planes.count);
      coder.decode(planes, std::as_writable_bytes(std::span(rows).last(planes.count)));
    });
  });
  keep_strings_in_use(snapshot, journal.strings());
  return snapshot;
}

}  // namespace tcmpi::store
