#pragma once

#include <elfutils/libdw.h>

#include <optional>
#include <string>

#include "symbols/elf_file.hpp"

// libdw's own search ends by asking debuginfod servers. This one looks only on disk.
namespace tcmpi::symbols {

/// The separate debug file of `file`, by its build id, or its debug link.
std::optional<ElfFile> find_debug_file(const ElfFile& file);

/// Whether dwz has moved part of this DWARF to a file that several programs share.
bool has_shared_part(Dwarf* dwarf);

/// That file, for the DWARF that was read from `path`.
std::optional<ElfFile> find_shared_part(Dwarf* dwarf, const std::string& path);

}  // namespace tcmpi::symbols
