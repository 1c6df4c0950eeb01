// What a value can be, by its column. Within these limits the merge and the analyses may add and
// subtract without a check of their own. docs/limits.md states them.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "records/schema.hpp"

namespace tcmpi::checks {

/// For bytes and counts, and for what one rank's column of them adds up to.
constexpr std::int64_t largest_total = std::int64_t{1} << 60;

struct Limit {
  std::int64_t lowest;
  std::int64_t highest;
  std::int64_t highest_sum = 0;  ///< of the magnitudes; 0 where the column is never added up
  bool may_be_unknown = false;   ///< which is INT64_MIN
};

using LimitOf = std::function<std::optional<Limit>(const Schema&, const Column&)>;

inline bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  for (const std::string_view one : names) {
    if (name == one) return true;
  }
  return false;
}

/// For ranks, bytes, counts and the sizes of communicators, which both kinds of file have.
std::optional<Limit> limit_of_amount(const Schema& table, const Column& column, std::int64_t ranks,
                                     std::int64_t highest_sum);

struct Breaches {
  std::vector<std::size_t> rows;  ///< rising
  const char* column = nullptr;   ///< one of those at fault
};

Breaches find_breaches(const Schema& table, std::span<const std::byte> rows,
                       const LimitOf& limit_of);

}  // namespace tcmpi::checks
