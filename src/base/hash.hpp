#pragma once

#include <cstdint>
#include <string_view>

namespace tcmpi {

/// Folds `value` into `seed`. The same on every machine, so ranks can agree on an id unprompted.
constexpr std::uint64_t hash_step(std::uint64_t seed, std::uint64_t value) {
  std::uint64_t mixed = (seed ^ (seed >> 29)) * 0x9e3779b97f4a7c15 + value + 1;
  mixed = (mixed ^ (mixed >> 32)) * 0xd6e8feb86659fd93;
  return mixed ^ (mixed >> 32);
}

constexpr std::uint64_t hash_text(std::string_view text, std::uint64_t seed = 0) {
  for (const char byte : text) seed = hash_step(seed, static_cast<unsigned char>(byte));
  return seed;
}

}  // namespace tcmpi
