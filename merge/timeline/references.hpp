// The columns that name a row of another table, for code that renumbers or checks them all.
#pragma once

#include <span>

#include "timeline/timeline.hpp"

namespace tcmpi::timeline {

/// Tables go by their position in the Timeline.
struct Reference {
  std::size_t table;
  std::size_t offset;
  std::size_t target;

  [[nodiscard]] RowId& in(std::byte* row) const { return *reinterpret_cast<RowId*>(row + offset); }
};

/// Those of one table.
const std::vector<Reference>& references_in(std::size_t table);

std::array<std::span<std::byte>, Timeline::count> bytes_of_tables(Timeline& timeline);

}  // namespace tcmpi::timeline
