#include "choices.hpp"

#include <algorithm>
#include <cstring>

namespace tcmpi::fuzz {

std::uint64_t Choices::wild(std::uint64_t value, std::size_t size) {
  const std::uint64_t bit = std::uint64_t{1} << below(8 * size);
  const std::uint64_t sign = std::uint64_t{1} << (8 * size - 1);
  switch (below(10)) {
    case 0:
      return 0;
    case 1:
      return below(16) - 4;
    case 2:
      return value + below(5) - 2;
    case 3:
      return sign - below(2);
    case 4:
      return bit - below(2);
    case 5:
      return 0 - bit;
    case 6:
      return below(UINT64_MAX);
    case 7:
      return UINT64_MAX;
    default:
      return value ^ bit;
  }
}

void Choices::damage(std::string& bytes) {
  if (bytes.empty()) return;
  const std::size_t place = below(bytes.size());
  const std::size_t left = bytes.size() - place;
  switch (below(8)) {
    case 0:
      bytes.resize(place);
      break;
    case 1:
      std::fill_n(&bytes[place], std::min(left, std::size_t{1} << below(13)), '\0');
      break;
    case 2: {
      const std::size_t from = below(bytes.size());
      const std::string piece = bytes.substr(from, std::min(left, below(256)));
      bytes.replace(place, piece.size(), piece);
      break;
    }
    case 3:
    case 4: {
      const std::size_t size = std::min(left, std::size_t{1} << below(4));
      char* field = &bytes[place - place % size];
      std::uint64_t value = 0;
      std::memcpy(&value, field, size);
      value = wild(value, size);
      std::memcpy(field, &value, size);
      break;
    }
    default:
      bytes[place] = static_cast<char>(bytes[place] ^ 1 << below(8));
  }
}

}  // namespace tcmpi::fuzz
