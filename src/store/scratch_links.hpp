// A tcmpi that writes to its node's scratch leaves a link to that place in the run, and removes it
// when its files have arrived: RUN/.scratch/HOST/RANK-PID. A node lists only its own links.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace tcmpi::store {

constexpr const char* scratch_links_name = ".scratch";

std::filesystem::path scratch_links_of_this_host(const std::filesystem::path& run);

/// Says which ranks' files are on which hosts, and how to get them. Nothing where none are.
std::optional<std::string> describe_scratch_links(const std::filesystem::path& run);

}  // namespace tcmpi::store
