// What the commands do with recordings and timelines, without the files.
#pragma once

#include <optional>
#include <vector>

#include "records/recording.hpp"
#include "timeline/timeline.hpp"

namespace tcmpi::fuzz {

/// Screens and assembles them as `tcmpi merge` does. Nothing where none is usable.
std::optional<timeline::Timeline> merged(std::vector<Recording> recordings);

/// Makes the report, the audit and the viewer's lanes, and writes them in every format.
void report_on(const timeline::Timeline& timeline);

}  // namespace tcmpi::fuzz
