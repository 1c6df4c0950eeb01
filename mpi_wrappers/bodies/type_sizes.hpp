#pragma once

#include <array>

#include "bodies/library.hpp"

namespace tcmpi::mpi {

/// Remembers the sizes of MPI's own types. Any other handle may name another type tomorrow.
class TypeSizes {
 public:
  [[gnu::always_inline]] std::int64_t bytes_of(Amount amount) {
    const Word handle = as_word(amount.type);
    Entry& entry = entries_[(handle * 0x9e3779b97f4a7c15) >> (64 - bits)];
    if (entry.handle == handle && entry.size >= 0) [[likely]]
      return amount.count * entry.size;
    return ask_mpi(entry, amount);
  }

 private:
  static constexpr int bits = 6;

  struct Entry {
    Word handle = 0;
    std::int64_t size = -1;  ///< stays so for a derived type
  };

  [[gnu::noinline]] static std::int64_t ask_mpi(Entry& entry, Amount amount) {
    if (amount.count <= 0 || entry.handle == as_word(amount.type)) return amount.bytes();
    entry = {as_word(amount.type),
             is_predefined(amount.type) ? Amount{1, amount.type}.bytes() : -1};
    return amount.bytes();
  }

  std::array<Entry, 1 << bits> entries_;
};

}  // namespace tcmpi::mpi
