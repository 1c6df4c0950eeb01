#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace tcmpi::mpi {

/// From MPI's handles to what is known of them. It allocates only to grow, never for one entry.
template <class Value>
class HandleMap {
 public:
  using Handle = std::uintptr_t;  ///< never 0

  /// Valid until the map next changes.
  [[gnu::always_inline]] Value* find(Handle handle) {
    Entry& entry = entries_[position_of(handle)];
    return entry.handle != 0 ? &entry.value : nullptr;
  }

  /// A value as new, in place of any earlier one: MPI reuses handles.
  [[gnu::always_inline]] Value& add(Handle handle) {
    if (2 * size_ >= mask_) [[unlikely]]
      grow();
    Entry& entry = entries_[position_of(handle)];
    if (entry.handle == 0) [[likely]] {
      entry.handle = handle;
      ++size_;
    } else {
      reset(entry.value);
    }
    return entry.value;
  }

  [[gnu::always_inline]] void erase(Handle handle) {
    std::size_t hole = position_of(handle);
    if (entries_[hole].handle == 0) return;
    if (entries_[wrap(hole + 1)].handle != 0) hole = close_hole(hole);
    entries_[hole].handle = 0;
    reset(entries_[hole].value);
    --size_;
  }

  template <class Visit>
  void for_each(Visit visit) {
    for (Entry& entry : entries_) {
      if (entry.handle != 0) visit(entry.value);
    }
  }

 private:
  struct Entry {
    Handle handle = 0;
    Value value{};
  };

  [[gnu::always_inline]] static void reset(Value& value) {
    if constexpr (requires { value.reset(); }) {
      value.reset();
    } else {
      value = {};
    }
  }

  [[nodiscard]] std::size_t wrap(std::size_t position) const { return position & mask_; }

  [[nodiscard]] std::size_t home_of(Handle handle) const {
    return wrap(handle * 0x9e3779b97f4a7c15 >> 32);
  }

  [[nodiscard]] std::size_t position_of(Handle handle) const {
    std::size_t at = home_of(handle);
    while (entries_[at].handle != handle && entries_[at].handle != 0) at = wrap(at + 1);
    return at;
  }

  /// Entries that were pushed past the hole move back, so that no search stops short of them.
  std::size_t close_hole(std::size_t hole) {
    for (std::size_t at = wrap(hole + 1); entries_[at].handle != 0; at = wrap(at + 1)) {
      if (wrap(at - home_of(entries_[at].handle)) >= wrap(at - hole)) {
        entries_[hole] = std::move(entries_[at]);
        hole = at;
      }
    }
    return hole;
  }

  void grow() {
    std::vector<Entry> old = std::exchange(entries_, std::vector<Entry>(2 * entries_.size()));
    mask_ = entries_.size() - 1;
    for (Entry& entry : old) {
      if (entry.handle != 0) entries_[position_of(entry.handle)] = std::move(entry);
    }
  }

  std::size_t mask_ = 63;
  std::vector<Entry> entries_ = std::vector<Entry>(mask_ + 1);
  std::size_t size_ = 0;
};

}  // namespace tcmpi::mpi
