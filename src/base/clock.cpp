#include "base/clock.hpp"

#include <cstdlib>
#include <limits>

#include "base/posix.hpp"

namespace tcmpi {

TickSource best_tick_source() {
  // The kernel keeps time by the counter only while it is steady and equal on all cores.
  const std::string source =
      read_small_file("/sys/devices/system/clocksource/clocksource0/current_clocksource");
  return source == "tsc" || source == "arch_sys_counter" ? TickSource::counter
                                                         : TickSource::monotonic;
}

ClockReading read_both_clocks(TickSource source) {
  ClockReading best{{}, Ticks{std::numeric_limits<std::int64_t>::max()}, 0};
  for (int attempt = 0; attempt < 8; ++attempt) {  // one of them will not be interrupted
    const Ticks before = read_ticks(source);
    const Nanos monotonic = read_clock();
    const Ticks half{raw(read_ticks(source) - before) / 2 + 1};
    if (half < best.uncertainty) best = {before + half, half, monotonic};
  }
  return best;
}

std::string clock_identity() {
  std::string boot = read_small_file("/proc/sys/kernel/random/boot_id");
  if (boot.empty()) boot = host_name();
  return boot + "/" + read_link("/proc/self/ns/time");
}

Nanos time_namespace_offset() {
  const std::string offsets = read_small_file("/proc/self/timens_offsets");
  const std::string label = "monotonic";
  if (!offsets.starts_with(label)) return 0;
  char* rest = nullptr;
  const Nanos seconds = std::strtoll(offsets.c_str() + label.size(), &rest, 10);
  return seconds * second + std::strtoll(rest, nullptr, 10);
}

}  // namespace tcmpi
