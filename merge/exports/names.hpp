#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "timeline/timeline.hpp"

namespace tcmpi::exports {

/// They count from 0, which is the empty text.
using NameId = std::uint32_t;

/// Valid UTF-8 that does not steer a terminal, cut to a length that both formats can hold.
std::string exportable(std::string_view text);

/// The texts of an export, each once, and each exportable.
class Names {
 public:
  explicit Names(const timeline::Timeline& timeline);

  NameId of(const std::string& text);
  NameId of_string(StringId id);

  [[nodiscard]] const std::string& text(NameId id) const { return *texts_[id]; }
  [[nodiscard]] std::size_t size() const { return texts_.size(); }

 private:
  const timeline::Timeline& timeline_;
  std::unordered_map<std::string, NameId> ids_;
  std::vector<const std::string*> texts_;
  std::vector<NameId> by_string_;
};

}  // namespace tcmpi::exports
