#pragma once

#include <array>
#include <functional>

#include "exports/tracks.hpp"

namespace tcmpi::exports {

enum class Counter : std::uint8_t {
  device_memory,
  managed_memory,
  sm_active,
  tensor_active,
  dram_active,
  power,
  temperature,
  sm_clock,
  memory_clock,
  memory_used,
  throttled,
  nvlink_sent,
  nvlink_received,
  nvlink_errors,
};

struct CounterInfo {
  const char* name;
  const char* unit;
};

/// In the order of Counter.
constexpr std::array<CounterInfo, 14> counter_infos{{
    {"device memory allocated", "bytes"},
    {"managed memory allocated", "bytes"},
    {"SMs active", "%"},
    {"Tensor Cores active", "%"},
    {"DRAM active", "%"},
    {"power", "W"},
    {"temperature", "Celsius"},
    {"SM clock", "MHz"},
    {"memory clock", "MHz"},
    {"memory used by all processes", "bytes"},
    {"throttled", "boolean"},
    {"NVLink sent", "bytes/s"},
    {"NVLink received", "bytes/s"},
    {"NVLink errors", "errors"},
}};

constexpr const CounterInfo& info_of(Counter counter) {
  return counter_infos[static_cast<std::size_t>(counter)];
}

/// It holds until the next one.
struct Reading {
  TrackId track;
  Counter counter;
  Nanos time;
  double value;
};

/// Gives each track's readings in the order of time, and then their number. What was in force as
/// the window began comes first, and what was not measured is left out.
std::uint64_t write_readings(const Excerpt& excerpt, Tracks& tracks,
                             const std::function<void(const Reading&)>& write);

}  // namespace tcmpi::exports
