#include "symbols/debug_info.hpp"

#include <dwarf.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "symbols/function_names.hpp"

namespace tcmpi::symbols {
namespace {

template <typename Visit>
void for_each_range(Dwarf_Die die, Visit visit) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
    visit(start, end);
  }
}

/// With -gsplit-dwarf the unit in the file is a skeleton, and its functions are in a .dwo file.
Dwarf_Die with_its_children(Dwarf_Die unit) {
  std::uint8_t type = 0;
  Dwarf_Die split{};
  dwarf_cu_info(unit.cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr);
  return type == DW_UT_skeleton && split.addr != nullptr ? split : unit;
}

Dwarf_Die innermost_function(Dwarf_Die function, std::uint64_t address) {
  Dwarf_Die die;
  for (int status = dwarf_child(&function, &die); status == 0;) {
    Dwarf_Die current = die;
    if (dwarf_haspc(&current, address) == 1) {
      if (dwarf_tag(&current) == DW_TAG_inlined_subroutine) function = current;
      status = dwarf_child(&current, &die);
    } else {
      status = dwarf_siblingof(&current, &die);
    }
  }
  return function;
}

Place source_line(Dwarf_Die unit, std::uint64_t address) {
  Dwarf_Line* row = dwarf_getsrc_die(&unit, address);
  const char* name = dwarf_linesrc(row, nullptr, nullptr);
  int line = 0;
  if (name == nullptr || dwarf_lineno(row, &line) != 0 || line <= 0) return {};

  std::filesystem::path file = name;
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
  // Reproducible builds record a relative folder, which the file's name already starts with.
  if (folder != nullptr && *folder == '/') file = folder / file;
  return {"", file.lexically_normal(), line};
}

}  // namespace

DebugInfo::DebugInfo(Dwarf* dwarf, AddressMap<bool> code) : code_(std::move(code)) {
  Dwarf_CU* position = nullptr;
  Dwarf_Die unit;
  while (dwarf_get_units(dwarf, position, &position, nullptr, nullptr, &unit, nullptr) == 0) {
    if (unit.addr == nullptr) continue;  // of a version that libdw does not know
    for_each_range(unit, [&](std::uint64_t start, std::uint64_t end) {
      if (code_.find(start) != nullptr) units_.add(start, end, unit);
    });
  }
}

Place DebugInfo::place_of(std::uint64_t address, const std::string& symbol) {
  const Dwarf_Die* unit = units_.find(address);
  if (unit == nullptr) return {demangled(symbol), "", 0};
  const Functions& functions = functions_of(*unit);
  Place place = address < functions.discarded_end ? Place{} : source_line(*unit, address);
  const Dwarf_Die* function = functions.by_address.find(address);
  place.function = function != nullptr
                       ? function_name(innermost_function(*function, address), symbol)
                       : demangled(symbol);
  return place;
}

const DebugInfo::Functions& DebugInfo::functions_of(Dwarf_Die unit) {
  const auto [entry, is_new] = functions_.try_emplace(unit.cu);
  if (!is_new) return entry->second;

  // Functions lie at any depth: in namespaces, modules, local classes and other functions.
  std::vector<Dwarf_Die> pending{with_its_children(unit)};
  while (!pending.empty()) {
    Dwarf_Die parent = pending.back();
    pending.pop_back();
    Dwarf_Die die;
    for (int status = dwarf_child(&parent, &die); status == 0;
         status = dwarf_siblingof(&die, &die)) {
      if (dwarf_tag(&die) == DW_TAG_subprogram) add_function(die, entry->second);
      if (dwarf_haschildren(&die) > 0) pending.push_back(die);
    }
  }
  return entry->second;
}

void DebugInfo::add_function(Dwarf_Die function, Functions& functions) const {
  for_each_range(function, [&](std::uint64_t start, std::uint64_t end) {
    if (code_.find(start) != nullptr) {
      functions.by_address.add(start, end, function);
    } else if (start == 0) {
      functions.discarded_end = std::max(functions.discarded_end, end + 1);
    }
  });
}

}  // namespace tcmpi::symbols
