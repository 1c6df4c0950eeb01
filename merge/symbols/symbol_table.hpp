#pragma once

#include <elfutils/libdwfl.h>

#include <cstdint>
#include <string>

#include "symbols/address_map.hpp"

namespace tcmpi::symbols {

/// A file's functions by their ELF symbols. libdw would search the whole table for each address.
class SymbolTable {
 public:
  explicit SymbolTable(Dwfl_Module* module);

  /// Still mangled. Empty where no symbol reaches that far, as between those left by stripping.
  [[nodiscard]] std::string symbol_at(std::uint64_t address) const;

 private:
  AddressMap<const char*> names_;
};

}  // namespace tcmpi::symbols
