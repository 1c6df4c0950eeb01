#pragma once

#include <filesystem>

#include "assembly/assemble.hpp"

namespace tcmpi::files {

/// Turns the journals whose writers were killed into rank files, where the directory allows it.
void recover_journals(const std::filesystem::path& run);

/// Reads a run's rank files and journals. One that is unusable or of another run is named among
/// the problems and left out. Throws where none is left.
assembly::Run load_run(const std::filesystem::path& run);

}  // namespace tcmpi::files
