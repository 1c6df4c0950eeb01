#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "reports/reports.hpp"

namespace tcmpi::reports {
namespace {

struct ToCell {
  std::string operator()(tables::Unavailable /*none*/) const { return ""; }

  std::string operator()(const std::string& text) const {
    std::string cell = printable(text);
    // A spreadsheet would run these as a formula.
    const std::size_t first = cell.find_first_not_of(' ');
    if (first != std::string::npos &&
        std::string_view("=+-@").find(cell[first]) != std::string::npos) {
      cell.insert(0, "'");
    }
    if (cell.find_first_of(",;\"") == std::string::npos) return cell;
    std::string quoted = "\"";
    for (const char byte : cell) quoted.append(byte == '"' ? 2 : 1, byte);
    return quoted + '"';
  }

  // With spaces, since a spreadsheet reads "0-3" as a date.
  std::string operator()(const tables::RankList& ranks) const {
    return fmt::to_string(fmt::join(ranks.begin(), ranks.end(), " "));
  }

  std::string operator()(const tables::TextList& texts) const {
    return (*this)(fmt::to_string(fmt::join(texts.begin(), texts.end(), " | ")));
  }

  template <class Number>
  std::string operator()(Number number) const {
    return fmt::format("{}", number);
  }
};

}  // namespace

std::string render_csv(const tables::Table& table) {
  std::string csv;
  const auto add_line = [&](auto cell_at) {
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      csv += cell_at(column) + (column + 1 < table.columns.size() ? "," : "\n");
    }
  };
  add_line([&](std::size_t column) { return table.columns[column].key; });
  for (const auto& row : table.rows) {
    add_line([&](std::size_t column) { return std::visit(ToCell(), row[column].content); });
  }
  return csv;
}

}  // namespace tcmpi::reports
