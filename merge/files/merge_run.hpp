#pragma once

#include <filesystem>
#include <functional>

#include "store/hdf5_file.hpp"
#include "timeline/timeline.hpp"

namespace tcmpi::files {

/// Called only where a timeline is written.
struct MergeHooks {
  /// It may read the timeline as that is written, and add to the file.
  std::function<void(const timeline::Timeline&, store::Hdf5Output&)> meanwhile{};
  std::function<void()> afterwards{};
};

/// Merges a run's rank files and writes its timeline.
timeline::Timeline merge_run(const std::filesystem::path& run, const MergeHooks& hooks = {});

/// The timeline of a run's directory or of a timeline file. It merges first where the rank files
/// have changed, and does without writing the result where it cannot.
timeline::Timeline open_run(const std::filesystem::path& run_or_timeline,
                            const MergeHooks& hooks = {});

/// The file that open_run would read, unless it would merge.
std::optional<std::filesystem::path> find_current_timeline(
    const std::filesystem::path& run_or_timeline);

/// Writes the run's own timeline once more, for what the hooks add.
void rewrite_timeline(const std::filesystem::path& run, const timeline::Timeline& timeline,
                      const MergeHooks& hooks);

}  // namespace tcmpi::files
