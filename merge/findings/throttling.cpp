// Kernels that ran while heat or the power supply held their GPU's clock down.
#include "timeline/throttling.hpp"

#include <fmt/core.h>

#include "findings/finding.hpp"

namespace tcmpi::findings {
namespace {

using timeline::GpuSensor;

std::string alarming_reasons(std::int64_t bits) {
  std::string names;
  for (const timeline::ThrottleReason& reason : timeline::throttle_reasons) {
    if (bits == record::not_read || reason.alarming_from == 0 || (bits & reason.bit) == 0) continue;
    names += (names.empty() ? "" : ", ") + std::string(reason.name);
  }
  return names;
}

}  // namespace

Findings find_throttling(const Case& run) {
  const auto& devices = run.scope.rows<timeline::Device>();
  std::span<const GpuSensor> readings = run.scope.rows<GpuSensor>();
  if (readings.empty()) return {};
  std::map<StringId, std::int32_t> full_clocks;  // by model
  for (const GpuSensor& reading : readings) {
    if (reading.device == timeline::no_row) continue;
    std::int32_t& full = full_clocks[devices[reading.device].name];
    full = std::max(full, reading.sm_megahertz);
  }

  std::vector<const GpuSensor*> throttled(devices.size());
  graph::Scenario scenario;
  Culprits kernels(run.graph);
  const GpuSensor* slowest = nullptr;
  std::int64_t reasons = 0;
  run.for_each<timeline::Kernel>([&](auto, const timeline::Kernel& kernel, graph::NodeId end) {
    for (; !readings.empty() && readings[0].time <= kernel.start; readings = readings.subspan(1)) {
      const GpuSensor& reading = readings[0];
      if (reading.device == timeline::no_row) continue;
      const bool alarms =
          reading.sm_megahertz > 0 && !alarming_reasons(reading.throttle_reasons).empty();
      throttled[reading.device] = alarms ? &reading : nullptr;
    }
    const GpuSensor* const now =
        kernel.device != timeline::no_row ? throttled[kernel.device] : nullptr;
    if (now == nullptr) return;
    scenario.scale_node(end, 1.0 * now->sm_megahertz / full_clocks[devices[kernel.device].name]);
    kernels.add(end);
    reasons |= now->throttle_reasons;
    if (slowest == nullptr || now->sm_megahertz < slowest->sm_megahertz) slowest = now;
  });
  const Nanos gain = run.gain(std::move(scenario));
  if (slowest == nullptr || !run.is_worthwhile(gain)) return {};
  const timeline::Device& device = devices[slowest->device];
  return {{"throttling", kernels.ranks(), gain,
           fmt::format("GPU {} on {} is throttled ({}), down to {} of {} MHz. Its full clock {}.",
                       slowest->device, run.scope.timeline().text(device.host),
                       alarming_reasons(reasons), slowest->sm_megahertz, full_clocks[device.name],
                       run.would_save(gain)),
           "Run without that node, and have its cooling and power supply checked.",
           kernels.evidence()}};
}

}  // namespace tcmpi::findings
