// Kernels that ran while heat or a lack of power held their GPU's clock down.
#include "timeline/throttling.hpp"

#include <fmt/core.h>

#include "findings/finding.hpp"

namespace tcmpi::findings {
namespace {

using timeline::GpuSensor;

// A healthy GPU meets its power cap under load, but keeps more of its clock than this.
constexpr double least_healthy_clock = 0.5;

// Readings come four times a second.
constexpr Nanos reach_of_a_reading = 250 * millisecond;

/// Empty where the reading is that of a healthy GPU.
std::string faults_in(const GpuSensor& reading, std::int32_t full_clock) {
  std::string names;
  if (reading.throttle_reasons == record::not_read || reading.sm_megahertz <= 0) return names;
  const bool is_slow = reading.sm_megahertz < least_healthy_clock * full_clock;
  for (const timeline::ThrottleReason& reason : timeline::throttle_reasons) {
    if ((reading.throttle_reasons & reason.bit) == 0 || (reason.alarming_from == 0 && !is_slow))
      continue;
    names += (names.empty() ? "" : ", ") + std::string(reason.name);
  }
  return names;
}

/// One GPU's readings, for kernels that come in the order of time.
struct Readings {
  std::vector<const GpuSensor*> all;
  std::size_t at = 0;
  bool any_faults = false;

  const GpuSensor* nearest(Nanos time) {
    const auto distance = [&](std::size_t index) { return std::abs(all[index]->time - time); };
    while (at + 1 < all.size() && distance(at + 1) <= distance(at)) ++at;
    return distance(at) <= reach_of_a_reading ? all[at] : nullptr;
  }
};

}  // namespace

Findings find_throttling(const Case& run) {
  const auto& devices = run.scope.rows<timeline::Device>();
  std::map<StringId, std::int32_t> full_clocks;  // by model
  for (const GpuSensor& reading : run.scope.rows<GpuSensor>()) {
    if (reading.device == timeline::no_row) continue;
    std::int32_t& full = full_clocks[devices[reading.device].name];
    full = std::max(full, reading.sm_megahertz);
  }
  const auto full_clock = [&](const GpuSensor& reading) {
    return full_clocks[devices[reading.device].name];
  };
  std::vector<Readings> gpus(devices.size());
  for (const GpuSensor& reading : run.scope.rows<GpuSensor>()) {
    if (reading.device == timeline::no_row) continue;
    const bool is_faulty = !faults_in(reading, full_clock(reading)).empty();
    // An idle GPU has its full clock whatever is wrong with it.
    if (!is_faulty && (reading.time < run.busy.start || reading.time > run.busy.end)) continue;
    gpus[reading.device].all.push_back(&reading);
    gpus[reading.device].any_faults |= is_faulty;
  }
  if (std::ranges::none_of(gpus, &Readings::any_faults)) return {};

  graph::Scenario scenario;
  Culprits kernels(run.graph);
  const GpuSensor* slowest = nullptr;
  run.for_each<timeline::Kernel>([&](auto, const timeline::Kernel& kernel, graph::NodeId end) {
    if (kernel.device == timeline::no_row || !gpus[kernel.device].any_faults) return;
    const GpuSensor* const reading = gpus[kernel.device].nearest(kernel.start);
    if (reading == nullptr || faults_in(*reading, full_clock(*reading)).empty()) return;
    scenario.scale_node(end, 1.0 * reading->sm_megahertz / full_clock(*reading));
    kernels.add(end);
    if (slowest == nullptr || reading->sm_megahertz < slowest->sm_megahertz) slowest = reading;
  });
  const Nanos gain = run.gain(std::move(scenario));
  if (slowest == nullptr || !run.is_worthwhile(gain)) return {};
  return {{"throttling", kernels.ranks(), gain,
           fmt::format("GPU {} on {} is throttled ({}), down to {} of {} MHz. Its full clock {}.",
                       slowest->device, run.scope.timeline().text(devices[slowest->device].host),
                       faults_in(*slowest, full_clock(*slowest)), slowest->sm_megahertz,
                       full_clock(*slowest), run.would_save(gain)),
           "Run without that node, and have its cooling, power supply and power limit checked.",
           kernels.evidence(), kernels.example()}};
}

}  // namespace tcmpi::findings
