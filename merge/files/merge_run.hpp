#pragma once

#include <filesystem>
#include <functional>

#include "timeline/timeline.hpp"

namespace tcmpi::files {

/// Merges a run's rank files and writes its timeline, which `meanwhile` may read as that goes on.
timeline::Timeline merge_run(const std::filesystem::path& run,
                             const std::function<void(const timeline::Timeline&)>& meanwhile = {});

/// The timeline of a run's directory or of a timeline file. It merges first where the rank files
/// have changed, and does without writing the result where it cannot.
timeline::Timeline open_run(const std::filesystem::path& run_or_timeline);

}  // namespace tcmpi::files
