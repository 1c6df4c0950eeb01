#pragma once

#include <bit>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

namespace tcmpi {

/// A map for loops over all events, where the standard ones would take most of the time. The key is
/// a tuple of integers. Entries stay in the order of their coming, and move as it grows.
template <class Key, class Value>
class FlatMap {
 public:
  /// The key's position among the entries. A new one goes to the end.
  std::size_t position_of(const Key& key) {
    std::size_t slot = first_slot(key);
    for (; slots_[slot] != empty; slot = next_slot(slot)) {
      if (entries_[slots_[slot]].first == key) return slots_[slot];
    }
    return add(slot, key);
  }

  [[nodiscard]] bool contains(const Key& key) const {
    for (std::size_t slot = first_slot(key); slots_[slot] != empty; slot = next_slot(slot)) {
      if (entries_[slots_[slot]].first == key) return true;
    }
    return false;
  }

  Value& operator[](const Key& key) { return entries_[position_of(key)].second; }

  auto& entry_at(std::size_t position) { return entries_[position]; }
  [[nodiscard]] const auto& entry_at(std::size_t position) const { return entries_[position]; }

  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }
  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }

 private:
  static constexpr std::uint32_t empty = UINT32_MAX;

  [[nodiscard]] std::size_t first_slot(const Key& key) const {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    std::uint64_t hash = 0;
    const auto mix = [&](auto part) {
      hash = (std::rotl(hash, 26) ^ static_cast<std::uint64_t>(part)) * golden_ratio;
    };
    std::apply([&](auto... parts) { (mix(parts), ...); }, key);
    return hash >> shift_;
  }

  [[nodiscard]] std::size_t next_slot(std::size_t slot) const {
    return (slot + 1) & (slots_.size() - 1);
  }

  [[gnu::noinline]] std::size_t add(std::size_t slot, const Key& key) {
    slots_[slot] = static_cast<std::uint32_t>(entries_.size());
    entries_.emplace_back(key, Value());
    if (3 * entries_.size() > slots_.size()) {
      slots_.assign(2 * slots_.size(), empty);
      --shift_;
      for (std::uint32_t entry = 0; entry < entries_.size(); ++entry) {
        slot = first_slot(entries_[entry].first);
        while (slots_[slot] != empty) slot = next_slot(slot);
        slots_[slot] = entry;
      }
    }
    return entries_.size() - 1;
  }

  std::vector<std::pair<Key, Value>> entries_;
  std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(16, empty);
  int shift_ = 60;
};

}  // namespace tcmpi
