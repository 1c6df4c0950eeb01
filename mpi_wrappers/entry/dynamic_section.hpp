// What a loaded library's dynamic section says.
#pragma once

#include <span>
#include <string>

#include "entry/symbols.hpp"

namespace tcmpi::mpi {

/// Such as "libmpi.so.40"; the file's name where it gives itself none.
std::string library_name(const link_map& object);

/// The first function that any loaded object calls from another and that `wanted` accepts, or "".
std::string find_import(bool (*wanted)(const char* name));

/// Makes this one object's calls of those symbols go to those functions. They are sorted by name.
void redirect_calls(const link_map& object, std::span<const Body> replacements) noexcept;

}  // namespace tcmpi::mpi
