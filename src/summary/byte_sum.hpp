#pragma once

#include <cstdint>

namespace tcmpi::summary {

/// It stops at the largest number, which the merge knows for the work of a damaged ring.
constexpr std::int64_t byte_sum(std::int64_t a, std::int64_t b) {
  std::int64_t sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

}  // namespace tcmpi::summary
