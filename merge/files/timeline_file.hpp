#pragma once

#include <filesystem>
#include <functional>

#include "timeline/timeline.hpp"

namespace tcmpi::files {

struct WritingHooks {
  std::function<void()> meanwhile{};   ///< on the caller's thread, while others already write
  std::function<void()> when_ready{};  ///< just before the file gets its name
};

/// Until the very end, `path` stays as it was.
void write_timeline(const std::filesystem::path& path, const timeline::Timeline& timeline,
                    const WritingHooks& hooks = {});

timeline::Timeline read_timeline(const std::filesystem::path& path);

/// The run's attributes and its ranks, without the events.
timeline::Timeline read_timeline_header(const std::filesystem::path& path);

}  // namespace tcmpi::files
