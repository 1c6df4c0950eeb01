#pragma once

#include <filesystem>
#include <functional>

#include "store/hdf5_file.hpp"
#include "timeline/timeline.hpp"

namespace tcmpi::files {

constexpr const char* timeline_format = "tcmpi-timeline";

struct WritingHooks {
  /// On the caller's thread, while others already write. It may add to the file.
  std::function<void(store::Hdf5Output&)> meanwhile{};
  std::function<void()> when_ready{};  ///< just before the file gets its name
};

/// Until the very end, `path` stays as it was.
void write_timeline(const std::filesystem::path& path, const timeline::Timeline& timeline,
                    const WritingHooks& hooks = {});

timeline::Timeline read_timeline(const std::filesystem::path& path);

/// The run's attributes and its ranks, without the events.
timeline::Timeline read_timeline_header(const std::filesystem::path& path);

}  // namespace tcmpi::files
