#pragma once

#include <list>

#include "launcher/recorded_process.hpp"

namespace tcmpi::launcher {

/// Turns the finished processes' journals into rank files.
///
/// A rank belongs to the first process that started MPI as that rank, or else to the busiest one.
/// Any other process with something to show goes into an extra run, and idle helpers are dropped.
void write_rank_files(const std::filesystem::path& run,
                      const std::list<RecordedProcess>& processes);

}  // namespace tcmpi::launcher
