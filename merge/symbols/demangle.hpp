#pragma once

#include <string>

namespace tcmpi::symbols {

/// A C++ symbol as it was declared, and gfortran's __module_MOD_proc as module::proc. Any other
/// comes back as it is.
std::string demangled(const std::string& symbol);

}  // namespace tcmpi::symbols
