// Numbers with units, as users write them.
#pragma once

#include <cmath>
#include <cstdlib>
#include <map>
#include <optional>
#include <string>

#include "base/units.hpp"

namespace tcmpi {

/// A number and one of the units, or nothing where `text` is not that.
inline std::optional<std::int64_t> parse_quantity(
    const std::string& text, const std::map<std::string, std::int64_t>& units) {
  char* rest = nullptr;
  const double number = std::strtod(text.c_str(), &rest);
  const auto unit = units.find(rest);
  const double value = unit != units.end() ? number * static_cast<double>(unit->second) : -1;
  if (rest == text.c_str() || !(value >= 0 && value < 1e18)) return std::nullopt;
  return std::llround(value);
}

/// A bare number is in seconds.
inline std::optional<Nanos> parse_duration(const std::string& text) {
  return parse_quantity(text, {{"", second},
                               {"h", 3600 * second},
                               {"m", 60 * second},
                               {"min", 60 * second},
                               {"s", second},
                               {"ms", millisecond},
                               {"us", microsecond},
                               {"ns", 1}});
}

}  // namespace tcmpi
