#include "diff/name_match.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "analyses/event_names.hpp"

namespace tcmpi::diff {
namespace {

std::vector<std::string> spellings_of(const Change& change) {
  if (change.kind != Kind::kernel) return {change.name};
  const std::string bare = change.name.substr(change.name.starts_with("void ") ? 5 : 0);
  const std::string prefix = change.name.substr(0, change.name.size() - bare.size());
  const std::string brief(analyses::without_signature(change.name));
  return {change.name, prefix + brief, bare, brief};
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
