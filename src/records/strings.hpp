#pragma once

#include <string>
#include <vector>

#include "base/units.hpp"

namespace tcmpi {

/// A file's strings, by StringId.
using Strings = std::vector<std::string>;

/// The string, or "" where its definition was lost.
inline const std::string& text_of(const Strings& strings, StringId id) {
  static const std::string none;
  return id < strings.size() ? strings[id] : none;
}

}  // namespace tcmpi
