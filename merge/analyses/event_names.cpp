#include "analyses/event_names.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <array>

#include "analyses/numbered_names.hpp"

namespace tcmpi::analyses {

std::string_view without_signature(std::string_view name) {
  if (name.starts_with("void ")) name.remove_prefix(5);
  if (!name.ends_with(')')) return name;
  int depth = 0;
  for (std::size_t at = name.size() - 1; at > 0; --at) {
    if (name[at] == ')') ++depth;
    if (name[at] == '(' && --depth == 0) return name.substr(0, at);
  }
  return name;
}

std::string brief_name(std::string_view name) {
  constexpr std::size_t longest = 60;
  if (name.size() <= longest) return std::string(name);
  std::size_t cut = longest - 3;
  const auto continues_a_character = [](unsigned char byte) { return (byte & 0xc0) == 0x80; };
  while (cut > longest / 2 && continues_a_character(name[cut])) --cut;
  return std::string(name.substr(0, cut)) + "...";
}

bool name_matches(const std::string& pattern, const std::string& name) {
  const auto fits = [&](const std::string& text) {
    return text == pattern || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
  };
  return fits(name) || fits(std::string(without_signature(name)));
}

bool range_matches(const std::string& pattern, const std::string& name) {
  if (name_matches(pattern, name)) return true;
  return pattern.find('#') != pattern.npos && name_matches(pattern, stem_of(name));
}

const char* memory_name(record::Memory memory) {
  constexpr std::array names{"unknown", "pageable", "pinned", "device", "array", "managed"};
  const auto index = static_cast<std::size_t>(memory);
  return names[index < names.size() ? index : 0];
}

std::string copy_name(record::CopyKind kind, record::Memory from, record::Memory to) {
  return fmt::format("{} to {}{}", kind == record::CopyKind::memset ? "memset" : memory_name(from),
                     memory_name(to), kind == record::CopyKind::peer_to_peer ? " (peer)" : "");
}

std::string position_of(const timeline::Timeline& timeline, const timeline::Site& site) {
  const auto last_part = [&](StringId id) {
    const std::string& path = timeline.text(id);
    return path.substr(path.rfind('/') + 1);
  };
  return site.line != 0 ? fmt::format("{}:{}", last_part(site.file), site.line)
                        : fmt::format("{}+{:#x}", last_part(site.module), site.address);
}

}  // namespace tcmpi::analyses
