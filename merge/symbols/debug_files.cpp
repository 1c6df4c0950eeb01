#include "symbols/debug_files.hpp"

#include <elfutils/libdwelf.h>

#include <filesystem>
#include <vector>

namespace tcmpi::symbols {
namespace {

namespace fs = std::filesystem;

constexpr const char* debug_root = "/usr/lib/debug";

fs::path real_folder_of(const std::string& path) {
  std::error_code ignored;
  return fs::canonical(path, ignored).parent_path();
}

std::vector<fs::path> paths_by_build_id(const std::string& id) {
  if (id.empty()) return {};
  return {fs::path(debug_root) / ".build-id" / id.substr(0, 2) / (id.substr(2) + ".debug")};
}

}  // namespace

std::optional<ElfFile> find_debug_file(const ElfFile& file) {
  const std::string id = file.build_id();
  std::vector<fs::path> candidates = paths_by_build_id(id);
  GElf_Word checksum = 0;
  if (const char* link = dwelf_elf_gnu_debuglink(file.elf(), &checksum)) {
    const fs::path folder = real_folder_of(file.path());
    candidates.insert(candidates.end(), {folder / link, folder / ".debug" / link,
                                         debug_root / folder.relative_path() / link});
  }
  for (const fs::path& candidate : candidates) {
    std::error_code ignored;
    if (fs::equivalent(candidate, file.path(), ignored)) continue;  // it may link to its own name
    ElfFile debug(candidate);
    if (!debug.problem().empty()) continue;
    if (id.empty() ? debug.checksum() == checksum : debug.build_id() == id) return debug;
  }
  return std::nullopt;
}

bool has_shared_part(Dwarf* dwarf) {
  const char* link = nullptr;
  const void* id = nullptr;
  return dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &id) != 0;
}

std::optional<ElfFile> find_shared_part(Dwarf* dwarf, const std::string& path) {
  const char* link = nullptr;
  const void* id_bytes = nullptr;
  const ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &id_bytes);
  if (id_size <= 0) return std::nullopt;
  const std::string id = build_id_in_hex(id_bytes, id_size);
  std::vector<fs::path> candidates = paths_by_build_id(id);
  candidates.push_back(real_folder_of(path) / link);
  for (const fs::path& candidate : candidates) {
    ElfFile shared(candidate);
    if (shared.problem().empty() && shared.build_id() == id) return shared;
  }
  return std::nullopt;
}

}  // namespace tcmpi::symbols
