#include "symbols/function_names.hpp"

#include <dwarf.h>

#include "symbols/demangle.hpp"

namespace tcmpi::symbols {
namespace {

std::string text_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text != nullptr ? text : "";
}

/// Only the declaration lies inside the function's namespace and class.
Dwarf_Die declaration_of(Dwarf_Die die) {
  constexpr int most_steps = 8;  // a damaged file may refer in a circle
  for (int step = 0; step < most_steps; ++step) {
    Dwarf_Attribute attribute;
    Dwarf_Attribute* reference = dwarf_attr(&die, DW_AT_abstract_origin, &attribute);
    if (reference == nullptr) reference = dwarf_attr(&die, DW_AT_specification, &attribute);
    Dwarf_Die target;
    if (dwarf_formref_die(reference, &target) == nullptr) break;
    die = target;
  }
  return die;
}

std::string as_qualifier(Dwarf_Die scope) {
  const std::string name = text_of(scope, DW_AT_name);
  switch (dwarf_tag(&scope)) {
    case DW_TAG_namespace:
      return (name.empty() ? "(anonymous namespace)" : name) + "::";
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
      return (name.empty() ? "{unnamed type}" : name) + "::";
    case DW_TAG_module:
    case DW_TAG_subprogram:
      return name.empty() ? "" : name + "::";
    default:
      return "";
  }
}

/// "outer::inner::". An entry does not know its parent, but it lies under the last child that
/// starts before it, which spares a search of the whole unit.
std::string qualifiers_of(Dwarf_Die die) {
  const Dwarf_Off offset = dwarf_dieoffset(&die);
  std::string qualifiers;
  Dwarf_Die scope;
  if (dwarf_diecu(&die, &scope, nullptr, nullptr) == nullptr) return "";
  for (Dwarf_Die child; dwarf_child(&scope, &child) == 0; scope = child) {
    for (Dwarf_Die next; dwarf_siblingof(&child, &next) == 0 && dwarf_dieoffset(&next) <= offset;) {
      child = next;
    }
    if (dwarf_dieoffset(&child) == offset) return qualifiers;
    qualifiers += as_qualifier(child);
  }
  return "";
}

}  // namespace

std::string function_name(Dwarf_Die function, const std::string& symbol) {
  const bool inlined = dwarf_tag(&function) == DW_TAG_inlined_subroutine;
  const std::string name = text_of(function, DW_AT_name);
  // GCC gives local functions no linkage name, and names OpenMP's regions by their symbols. A
  // symbol that is not mangled, such as Fortran's MAIN__, says less than the name does.
  for (const std::string& mangled :
       {text_of(function, DW_AT_linkage_name), text_of(function, DW_AT_MIPS_linkage_name), name,
        inlined ? std::string() : symbol}) {
    if (std::string readable = demangled(mangled); readable != mangled) return readable;
  }
  if (name.empty()) return inlined ? "" : symbol;
  return qualifiers_of(declaration_of(function)) + name;
}

}  // namespace tcmpi::symbols
