#include "lanes/marks.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "tables/units.hpp"

namespace tcmpi::lanes {

Facts& Facts::add(std::string_view what, std::string_view value) {
  constexpr std::size_t longest = 300;  // each page repeats them
  if (value.empty()) return *this;
  if (!text_.empty()) text_ += '\n';
  text_.append(what).append("\t").append(printable_start(value, longest));
  return *this;
}

Facts& Facts::add_bytes(std::string_view what, std::int64_t bytes) {
  constexpr std::int64_t kilobyte = 1000;
  if (bytes < 0) return add(what, "unavailable");
  const std::string rounded = tables::format_bytes(static_cast<double>(bytes));
  return add(what, bytes < kilobyte ? rounded : fmt::format("{} ({} B)", rounded, bytes));
}

}  // namespace tcmpi::lanes
