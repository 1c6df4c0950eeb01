// Turns a timeline into lanes of pages, from which the viewer draws any stretch at any size.
#pragma once

#include "analyses/analysis.hpp"
#include "lanes/page_sink.hpp"

namespace tcmpi::lanes {

struct Lanes {
  std::vector<Lane> all;  ///< by rank
  std::vector<std::string> names;
  std::size_t event_names = 0;  ///< the first, which are the program's
};

/// The result and the pages are the same for any number of threads.
Lanes write_lanes(const analyses::Analysis& analysis, const KeepPages& keep);

}  // namespace tcmpi::lanes
