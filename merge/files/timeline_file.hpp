#pragma once

#include <filesystem>

#include "timeline/timeline.hpp"

namespace tcmpi::files {

void write_timeline(const std::filesystem::path& path, const timeline::Timeline& timeline);

timeline::Timeline read_timeline(const std::filesystem::path& path);

/// The run's attributes and its ranks, without the events.
timeline::Timeline read_timeline_header(const std::filesystem::path& path);

}  // namespace tcmpi::files
