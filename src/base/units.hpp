#pragma once

#include <cstdint>

namespace tcmpi {

/// A reading of one machine's raw counter. Only that recording's anchors give it a length.
enum class Ticks : std::int64_t {};

constexpr std::int64_t raw(Ticks ticks) { return static_cast<std::int64_t>(ticks); }

// They wrap around, since a program that writes over its ring can make any two of them meet.
constexpr Ticks operator+(Ticks a, Ticks b) {
  return static_cast<Ticks>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
}
constexpr Ticks operator-(Ticks a, Ticks b) {
  return static_cast<Ticks>(static_cast<std::uint64_t>(a) - static_cast<std::uint64_t>(b));
}
constexpr Ticks& operator+=(Ticks& a, Ticks b) { return a = a + b; }

using Nanos = std::int64_t;
constexpr Nanos microsecond = 1'000;
constexpr Nanos millisecond = 1'000'000;
constexpr Nanos second = 1'000'000'000;

/// A rank of MPI_COMM_WORLD. Negative values are the markers below.
using Rank = std::int32_t;
constexpr Rank no_rank = -1;       ///< not applicable, or not known
constexpr Rank any_rank = -2;      ///< MPI_ANY_SOURCE
constexpr Rank foreign_rank = -3;  ///< a process of another MPI_COMM_WORLD

/// An index into a file's strings. String 0 is empty.
using StringId = std::uint32_t;

/// The operating system's id of a thread.
using ThreadId = std::uint32_t;

}  // namespace tcmpi
