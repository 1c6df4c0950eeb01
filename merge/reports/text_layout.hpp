// Laying out text for a terminal. Names from the profiled program pass through here to stay inert.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tables/table.hpp"

namespace tcmpi::reports {

using Lines = std::vector<std::string>;

std::string format_value(const tables::Value& value, tables::Unit unit);

inline std::string cell(const tables::Table& table, std::size_t row, const std::string& key) {
  return format_value(table.at(row, key), table.columns[table.position_of(key)].unit);
}

/// Printable `text`, cut to `width` characters.
std::string shortened(const std::string& text, std::size_t width);

/// Printable `text` in lines of at most `width` characters; all but the first start with `indent`.
Lines wrapped(const std::string& text, std::size_t width, const std::string& indent = "");

/// Rows of cells as indented lines, in columns that are flush right unless `flush_left` says so.
Lines aligned(const std::vector<Lines>& rows, const std::vector<bool>& flush_left);

/// Where `more` has over `most` lines, the last that fits becomes an ellipsis.
void append(Lines& lines, Lines more, std::size_t most = SIZE_MAX);

std::string joined(const Lines& lines);

}  // namespace tcmpi::reports
