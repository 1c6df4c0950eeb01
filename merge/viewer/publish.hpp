// Merges that also leave what the viewer needs: its part of the timeline, and report.html.
#pragma once

#include "viewer/derived.hpp"

namespace tcmpi::viewer {

/// It merges whether or not the timeline is up to date.
tables::Report merge_and_publish(const std::filesystem::path& run);

/// The tables of a whole run or timeline file. It merges only where that is needed.
tables::Report report_on_whole(const std::filesystem::path& run_or_timeline);

/// It makes the viewer's part first where that is missing: in the run's timeline if that can be
/// made again, and else in a file without a name in `scratch`.
DerivedFile open_for_viewing(const std::filesystem::path& run_or_timeline,
                             const std::filesystem::path& scratch);

}  // namespace tcmpi::viewer
