#pragma once

#include "viewer/derived.hpp"

namespace tcmpi::viewer {

/// As much of the lanes as a file of limited size can hold.
struct Overview {
  std::vector<std::string> ranks;  ///< the JSON of those that it has
  std::string pages;               ///< each after its address and size
  bool is_whole = true;
};

/// The tops of the trees, and the stretches around the findings down to their events. The pages
/// take `budget` bytes at most, with the ranks' JSON.
Overview choose_overview(const Derived& derived, const DerivedFile& file, std::size_t budget);

}  // namespace tcmpi::viewer
