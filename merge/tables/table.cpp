#include "tables/table.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace tcmpi::tables {

void Table::add(std::vector<Value> row) {
  if (row.size() != columns.size()) throw std::logic_error("a row of " + name + " does not fit");
  rows.push_back(std::move(row));
}

void Table::sort_descending(const std::string& key) {
  const std::size_t column = position_of(key);
  const auto weight_of = [&](const std::vector<Value>& row) {
    return row[column].is_available() ? std::get<std::int64_t>(row[column].content) : INT64_MAX;
  };
  std::stable_sort(rows.begin(), rows.end(),
                   [&](const auto& a, const auto& b) { return weight_of(a) > weight_of(b); });
}

std::size_t Table::position_of(const std::string& key) const {
  const auto column = std::find_if(columns.begin(), columns.end(),
                                   [&](const Column& candidate) { return candidate.key == key; });
  if (column == columns.end()) throw std::logic_error(name + " has no column " + key);
  return column - columns.begin();
}

const Value& Table::at(std::size_t row, const std::string& key) const {
  return rows.at(row)[position_of(key)];
}

const Table& Report::table(const std::string& name) const {
  std::string names;
  for (const Table& candidate : tables) {
    if (candidate.name == name) return candidate;
    names += (names.empty() ? "" : ", ") + candidate.name;
  }
  throw Error("there is no table " + name + "; the tables are " + names, Error::usage);
}

std::optional<double> ratio(double part, double whole) {
  if (whole <= 0) return std::nullopt;
  return part / whole;
}

}  // namespace tcmpi::tables
