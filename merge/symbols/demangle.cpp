#include "symbols/demangle.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string_view>

namespace tcmpi::symbols {

std::string demangled(const std::string& symbol) {
  // Without this test a C function called "f" would be read as the type float.
  if (symbol.starts_with("_Z")) {
    const std::unique_ptr<char, decltype(&std::free)> name(
        abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
    return name ? name.get() : symbol;
  }
  constexpr std::string_view prefix = "__";
  constexpr std::string_view separator = "_MOD_";
  const std::size_t module_end = symbol.find(separator, prefix.size() + 1);
  if (!symbol.starts_with(prefix) || module_end == std::string::npos ||
      symbol.ends_with(separator)) {
    return symbol;
  }
  return symbol.substr(prefix.size(), module_end - prefix.size()) +
         "::" + symbol.substr(module_end + separator.size());
}

}  // namespace tcmpi::symbols
