#include "tables/table.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"

namespace tcmpi::tables {

void Table::add(std::vector<Value> row) {
  if (row.size() != columns.size()) throw std::logic_error("a row of " + name + " does not fit");
  rows.push_back(std::move(row));
}

std::vector<std::size_t> Table::descending_order(const std::string& key) const {
  const std::size_t column = position_of(key);
  std::vector<std::int64_t> weights;
  weights.reserve(rows.size());
  for (const std::vector<Value>& row : rows) {
    const Value& value = row[column];
    weights.push_back(value.is_available() ? std::get<std::int64_t>(value.content) : INT64_MAX);
  }
  std::vector<std::size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return weights[a] > weights[b]; });
  return order;
}

void Table::sort_descending(const std::string& key) {
  std::vector<std::vector<Value>> sorted;
  sorted.reserve(rows.size());
  for (const std::size_t row : descending_order(key)) sorted.push_back(std::move(rows[row]));
  rows = std::move(sorted);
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
