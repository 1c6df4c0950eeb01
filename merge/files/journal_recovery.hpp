#pragma once

#include <filesystem>

namespace tcmpi::files {

/// Turns the journals whose writers were killed into rank files, where the directory allows it.
void recover_journals(const std::filesystem::path& run);

}  // namespace tcmpi::files
