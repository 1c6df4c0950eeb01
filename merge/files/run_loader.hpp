#pragma once

#include <filesystem>

#include "timeline/timeline.hpp"

namespace tcmpi::files {

/// Assembles a run's rank files and journals. One that is unusable or of another run is named among
/// the warnings and left out. Throws where none is left.
timeline::Timeline load_run(const std::filesystem::path& run);

}  // namespace tcmpi::files
