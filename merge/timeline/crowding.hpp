#pragma once

#include <optional>

#include "timeline/timeline.hpp"

namespace tcmpi::timeline {

struct CrowdedHost {
  StringId name;
  std::size_t ranks;
  std::size_t cores;
};

/// A host with more ranks than the cores that they may run on.
std::optional<CrowdedHost> find_crowded_host(const Timeline& timeline);

}  // namespace tcmpi::timeline
