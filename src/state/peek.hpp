#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace tcmpi::state {

/// A copy of what the process may be writing. It can be torn, so whoever relies on it looks twice.
template <class Shared>
Shared peek(const Shared& shared) {
  using Word [[gnu::may_alias]] = std::uint32_t;
  constexpr std::size_t word_size = sizeof(std::uint32_t);
  static_assert(sizeof(Shared) % word_size == 0);
  std::array<std::uint32_t, sizeof(Shared) / word_size> words{};
  const auto* source = reinterpret_cast<const Word*>(&shared);
  for (std::uint32_t& word : words) word = __atomic_load_n(source++, __ATOMIC_ACQUIRE);
  return std::bit_cast<Shared>(words);
}

}  // namespace tcmpi::state
