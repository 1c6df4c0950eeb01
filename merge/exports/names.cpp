#include "exports/names.hpp"

#include "base/text.hpp"

namespace tcmpi::exports {

std::string exportable(std::string_view text) {
  constexpr std::size_t longest = 1 << 16;  // an OTF2 record must fit into a chunk
  std::string result = printable(text);
  if (result.size() <= longest) return result;
  std::size_t cut = longest;
  while ((result[cut] & 0xc0) == 0x80) --cut;
  return result.substr(0, cut) + "...";
}

Names::Names(const timeline::Timeline& timeline)
    : timeline_(timeline), by_string_(timeline.strings.size()) {
  of("");
}

NameId Names::of(const std::string& text) {
  // What is exportable stays as it is, so most texts are found without being looked through.
  if (const auto known = ids_.find(text); known != ids_.end()) return known->second;
  const auto [entry, is_new] = ids_.try_emplace(exportable(text), texts_.size());
  if (is_new) texts_.push_back(&entry->first);
  return entry->second;
}

NameId Names::of_string(StringId id) {
  if (id == 0 || id >= by_string_.size()) return 0;
  if (by_string_[id] == 0) by_string_[id] = of(timeline_.text(id));
  return by_string_[id];
}

}  // namespace tcmpi::exports
