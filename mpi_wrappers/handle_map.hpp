#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace tcmpi::mpi {

/// From MPI's handles to what is known of them. It allocates only to grow, never for one entry.
template <class Value>
class HandleMap {
 public:
  using Handle = const void*;

  /// Valid until the map next changes.
  Value* find(Handle handle) {
    Entry& entry = entries_[position_of(handle)];
    return entry.handle != nullptr ? &entry.value : nullptr;
  }

  /// Replaces an earlier value: MPI reuses handles.
  void set(Handle handle, Value value) {
    if (2 * (size_ + 1) > entries_.size()) grow();
    Entry& entry = entries_[position_of(handle)];
    if (entry.handle == nullptr) ++size_;
    entry = {handle, std::move(value)};
  }

  void erase(Handle handle) {
    std::size_t hole = position_of(handle);
    if (entries_[hole].handle == nullptr) return;
    // Entries that were pushed past the hole move back, so that no search stops short of them.
    for (std::size_t at = wrap(hole + 1); entries_[at].handle != nullptr; at = wrap(at + 1)) {
      if (wrap(at - home_of(entries_[at].handle)) >= wrap(at - hole)) {
        entries_[hole] = std::move(entries_[at]);
        hole = at;
      }
    }
    entries_[hole] = {};
    --size_;
  }

 private:
  struct Entry {
    Handle handle = nullptr;
    Value value{};
  };

  [[nodiscard]] std::size_t wrap(std::size_t position) const { return position & mask_; }

  [[nodiscard]] std::size_t home_of(Handle handle) const {
    return wrap(reinterpret_cast<std::uintptr_t>(handle) * 0x9e3779b97f4a7c15 >> 32);
  }

  [[nodiscard]] std::size_t position_of(Handle handle) const {
    std::size_t at = home_of(handle);
    while (entries_[at].handle != nullptr && entries_[at].handle != handle) at = wrap(at + 1);
    return at;
  }

  void grow() {
    std::vector<Entry> old = std::exchange(entries_, std::vector<Entry>(2 * entries_.size()));
    mask_ = entries_.size() - 1;
    for (Entry& entry : old) {
      if (entry.handle != nullptr) entries_[position_of(entry.handle)] = std::move(entry);
    }
  }

  std::size_t mask_ = 63;
  std::vector<Entry> entries_ = std::vector<Entry>(mask_ + 1);
  std::size_t size_ = 0;
};

}  // namespace tcmpi::mpi
