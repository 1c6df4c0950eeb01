#pragma once

#include <cstdint>
#include <ctime>
#include <string>

#include "base/units.hpp"

namespace tcmpi {

enum class TickSource : std::uint8_t {
  counter,    ///< the processor's own: TSC, or the Arm virtual counter
  monotonic,  ///< CLOCK_MONOTONIC_RAW, where the kernel does not trust that counter
};

constexpr const char* name_of(TickSource source) {
  return source == TickSource::counter ? "counter" : "monotonic";
}

inline Nanos read_clock(clockid_t clock = CLOCK_MONOTONIC_RAW) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * second + now.tv_nsec;
}

inline Ticks read_ticks(TickSource source) {
  if (source == TickSource::counter) [[likely]] {
#if defined(__x86_64__)
    return Ticks{static_cast<std::int64_t>(__builtin_ia32_rdtsc())};
#elif defined(__aarch64__)
    std::int64_t count = 0;
    asm volatile("mrs %0, cntvct_el0" : "=r"(count));
    return Ticks{count};
#endif
  }
  return Ticks{read_clock()};
}

TickSource best_tick_source();

/// The ticks and CLOCK_MONOTONIC_RAW at one moment, give or take `uncertainty` ticks.
struct ClockReading {
  Ticks ticks;
  Ticks uncertainty;
  Nanos monotonic;
};
ClockReading read_both_clocks(TickSource source);

/// Equal for two processes exactly when they read the same CLOCK_MONOTONIC_RAW.
std::string clock_identity();

/// How far this process's time namespace moves its monotonic clocks.
Nanos time_namespace_offset();

}  // namespace tcmpi
