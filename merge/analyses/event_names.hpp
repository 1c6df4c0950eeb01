// How tables and sentences name kernels, copies and places in the program.
#pragma once

#include "timeline/timeline.hpp"

namespace tcmpi::analyses {

/// A kernel's name without `void` and its arguments.
std::string_view without_signature(std::string_view name);

/// Cut to a length that fits into a sentence.
std::string brief_name(std::string_view name);

/// Whether the user's `pattern` is the name, with or without its signature, or a glob that fits it.
bool name_matches(const std::string& pattern, const std::string& name);

/// The same for a range, where `#` in the pattern stands for a number.
bool range_matches(const std::string& pattern, const std::string& name);

const char* memory_name(record::Memory memory);

/// Such as "pinned to device".
std::string copy_name(record::CopyKind kind, record::Memory from, record::Memory to);

/// "file:line", or else "module+address". The site must have a module.
std::string position_of(const timeline::Timeline& timeline, const timeline::Site& site);

}  // namespace tcmpi::analyses
