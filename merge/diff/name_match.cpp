#include "diff/name_match.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace tcmpi::diff {
namespace {

/// From the end, since a namespace or a template's argument may have parentheses too.
std::string without_arguments(const std::string& name) {
  if (!name.ends_with(')')) return name;
  int depth = 0;
  for (std::size_t at = name.size(); at-- > 0;) {
    if (name[at] == ')') ++depth;
    if (name[at] == '(' && --depth == 0) return name.substr(0, at);
  }
  return name;
}

std::vector<std::string> spellings_of(const Change& change) {
  if (change.kind != Kind::kernel) return {change.name};
  const std::string bare = change.name.substr(change.name.starts_with("void ") ? 5 : 0);
  return {change.name, without_arguments(change.name), bare, without_arguments(bare)};
}

std::vector<const Change*> matches(const Limit& limit, const std::vector<Change>& changes,
                                   bool as_glob) {
  const auto fits = [&](const std::string& name) {
    return as_glob ? fnmatch(limit.name.c_str(), name.c_str(), 0) == 0 : name == limit.name;
  };
  std::vector<const Change*> found;
  for (const Change& change : changes) {
    if (std::ranges::count(limit.kinds, change.kind) == 0) continue;
    if (limit.name.empty() || std::ranges::any_of(spellings_of(change), fits)) {
      found.push_back(&change);
    }
  }
  return found;
}

}  // namespace

std::vector<const Change*> changes_under(const Limit& limit, const Changes& changes) {
  for (const bool as_glob : {false, true}) {
    for (const std::vector<Change>* list : {&changes.listed, &changes.folded_away}) {
      if (auto found = matches(limit, *list, as_glob); !found.empty()) return found;
    }
  }
  return {};
}

}  // namespace tcmpi::diff
