#pragma once

#include <cstdint>
#include <iterator>
#include <map>
#include <utility>

namespace tcmpi::symbols {

/// Values by ranges of addresses. Of ranges with one start, the first added is kept: that is the
/// copy of an inline function that the linker keeps too.
template <typename Value>
class AddressMap {
 public:
  void add(std::uint64_t start, std::uint64_t end, Value value) {
    if (start < end) ranges_.try_emplace(start, Range{end, std::move(value)});
  }

  /// Null between the ranges.
  [[nodiscard]] const Value* find(std::uint64_t address) const {
    const auto after = ranges_.upper_bound(address);
    if (after == ranges_.begin()) return nullptr;
    const Range& range = std::prev(after)->second;
    return address < range.end ? &range.value : nullptr;
  }

 private:
  struct Range {
    std::uint64_t end;
    Value value;
  };
  std::map<std::uint64_t, Range> ranges_;
};

}  // namespace tcmpi::symbols
