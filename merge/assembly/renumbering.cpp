#include "assembly/renumbering.hpp"

#include <string_view>

#include "timeline/references.hpp"

namespace tcmpi::assembly {

using timeline::Timeline;

Renumbering::Renumbering(const Timeline& own, Timeline& whole) {
  for (const std::string& text : own.strings) strings_.push_back(whole.intern(text));
  const auto bytes = timeline::bytes_of_tables(whole);
  for (std::size_t table = 0; table < Timeline::count; ++table) {
    tables_[table].first =
        static_cast<timeline::RowId>(bytes[table].size() / Timeline::row_sizes[table]);
  }
}

void Renumbering::apply(std::size_t table, std::span<std::byte> rows) const {
  const Schema& schema = Timeline::schemas()[table];
  const std::size_t step = schema.row_size;
  std::byte* const end = rows.data() + rows.size();
  for (const Column& column : schema.columns) {
    if (std::string_view(column.style.unit) != as::string.unit) continue;
    for (std::byte* row = rows.data(); row != end; row += step) {
      auto& id = *reinterpret_cast<StringId*>(row + column.offset);
      id = strings_[id];
    }
  }
  for (const timeline::Reference reference : timeline::references_in(table)) {
    const Table& target = tables_[reference.target];
    for (std::byte* row = rows.data(); row != end; row += step) {
      reference.in(row) = target(reference.in(row));
    }
  }
}

}  // namespace tcmpi::assembly
