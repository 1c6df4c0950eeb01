#pragma once

#include <algorithm>

#include "records/strings.hpp"

namespace tcmpi::timeline {

/// The strings that pass a test, so that it is not made again for each event.
class StringSet {
 public:
  template <class Test>
  StringSet(const Strings& strings, Test passes) {
    members_.reserve(strings.size());
    for (const std::string& text : strings) members_.push_back(passes(text) ? 1 : 0);
  }

  [[nodiscard]] bool has(StringId id) const { return id < members_.size() && members_[id] != 0; }
  [[nodiscard]] bool has_any() const { return std::ranges::count(members_, 1) > 0; }

 private:
  std::vector<std::uint8_t> members_;
};

}  // namespace tcmpi::timeline
