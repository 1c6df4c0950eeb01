#include "symbols/symbol_table.hpp"

#include <algorithm>
#include <string_view>
#include <tuple>
#include <vector>

namespace tcmpi::symbols {
namespace {

struct Symbol {
  std::uint64_t start;
  std::uint64_t size;
  std::string_view name;

  /// Among aliases the plainest comes first: write before __write, MPI_Send before PMPI_Send.
  [[nodiscard]] auto order() const {
    return std::tuple(start, name.find_first_not_of('_'), name.size(), name);
  }
};

/// Drops a symbol's version, and what compilers add to the pieces and copies of a function.
std::string_view without_suffixes(std::string_view name) {
  for (const char* suffix :
       {"@", ".cold", ".constprop.", ".isra.", ".llvm.", ".localalias", ".lto_priv.", ".part."}) {
    name = name.substr(0, name.find(suffix));
  }
  return name;
}

}  // namespace

SymbolTable::SymbolTable(Dwfl_Module* module) {
  std::vector<Symbol> functions;
  const int count = dwfl_module_getsymtab(module);
  for (int index = 0; index < count; ++index) {
    GElf_Sym symbol{};
    GElf_Addr start = 0;
    const char* name =
        dwfl_module_getsym_info(module, index, &symbol, &start, nullptr, nullptr, nullptr);
    if (name != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
        symbol.st_shndx != SHN_UNDEF) {
      functions.push_back({start, symbol.st_size, name});
    }
  }
  std::sort(functions.begin(), functions.end(),
            [](const Symbol& a, const Symbol& b) { return a.order() < b.order(); });
  for (const Symbol& function : functions) {
    names_.add(function.start, function.start + function.size, function.name.data());
  }
}

std::string SymbolTable::symbol_at(std::uint64_t address) const {
  const char* const* name = names_.find(address);
  return name != nullptr ? std::string(without_suffixes(*name)) : "";
}

}  // namespace tcmpi::symbols
