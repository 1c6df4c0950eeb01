#pragma once

#include <optional>
#include <string>

#include "timeline/timeline.hpp"

namespace tcmpi::checks {

/// For a timeline that was read: what no merge would have written, in words that go after the
/// file's name. One without a flaw is safe to analyse.
std::optional<std::string> find_flaw(timeline::Timeline& timeline);

}  // namespace tcmpi::checks
