#pragma once

#include <elfutils/libdw.h>

#include <string>

namespace tcmpi::symbols {

/// The qualified name of a function or an inlined call, or empty. `symbol` is the ELF symbol of
/// the code that it is part of.
std::string function_name(Dwarf_Die function, const std::string& symbol);

}  // namespace tcmpi::symbols
