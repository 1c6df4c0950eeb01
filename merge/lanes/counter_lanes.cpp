// Memory in use, --gpu-metrics and NVML's readings. What was not read leaves a hole.
#include "lanes/sources.hpp"

namespace tcmpi::lanes {
namespace {

/// The page has the same list, with the titles and units.
enum Counter : std::uint8_t {
  device_memory,
  managed_memory,
  tensor_active,
  sm_active,
  dram_active,
  milliwatts,
  celsius,
  sm_megahertz,
};

// Readings come four times a second, and one says nothing of a longer silence.
constexpr Nanos reach_of_a_reading = 500 * millisecond;

/// Each value holds until the next of its counter, or until its own end if that is sooner.
class Steps {
 public:
  Steps(const Sources& sources, RankSpan ranks, LaneSet& lanes)
      : sources_(sources), ranks_(ranks), lanes_(lanes) {}

  template <class Sample>
  void add(const Sample& sample, Counter counter, std::int64_t value, Nanos end) {
    // Ranks that share a GPU take turns to read it. Its lanes lie with the first.
    const Rank rank = counter <= managed_memory
                          ? sample.rank
                          : first_readers_.try_emplace(sample.device, sample.rank).first->second;
    if (!ranks_.has(rank)) return;
    const Key key{rank, counter, sample.device};
    Mark& held = held_[key];
    held.time.end = std::min(held.time.end, sample.time);
    if (value == held.number && held.time.end == sample.time) {
      held.time.end = end;
      return;
    }
    write(key, held);
    held = {{sample.time, end}, value};
  }

  void finish() {
    for (const auto& [key, held] : held_) write(key, held);
  }

 private:
  using Key = std::tuple<Rank, Counter, timeline::RowId>;

  void write(const Key& key, const Mark& step) {
    if (step.number < 0) return;
    const auto [rank, counter, device] = key;
    lanes_.only({rank, Role::counter, counter, device})
        .add(
            0,
            [&] {
              return Label{Kind::counter, sources_.own_names.counter};
            },
            step);
  }

  const Sources& sources_;
  RankSpan ranks_;
  LaneSet& lanes_;
  FlatMap<Key, Mark> held_;
  std::map<timeline::RowId, Rank> first_readers_;
};

}  // namespace

void add_counters(const Sources& sources, RankSpan ranks, LaneSet& lanes) {
  Steps steps(sources, ranks, lanes);
  const auto last_of = [&](Rank rank) { return sources.rows<timeline::Process>()[rank].last; };
  for (const timeline::MemoryUse& use : sources.rows<timeline::MemoryUse>()) {
    if (use.memory != record::Memory::device && use.memory != record::Memory::managed) continue;
    steps.add(use, use.memory == record::Memory::device ? device_memory : managed_memory,
              static_cast<std::int64_t>(use.bytes), last_of(use.rank));
  }
  for (const timeline::GpuMetric& metric : sources.rows<timeline::GpuMetric>()) {
    const Nanos end = metric.time + metric.period;
    steps.add(metric, tensor_active, metric.tensor, end);
    steps.add(metric, sm_active, metric.sm, end);
    steps.add(metric, dram_active, metric.dram, end);
  }
  for (const timeline::GpuSensor& sensor : sources.rows<timeline::GpuSensor>()) {
    const Nanos end = std::min(sensor.time + reach_of_a_reading, last_of(sensor.rank));
    steps.add(sensor, milliwatts, sensor.milliwatts, end);
    steps.add(sensor, celsius, sensor.celsius, end);
    steps.add(sensor, sm_megahertz, sensor.sm_megahertz, end);
  }
  steps.finish();
}

}  // namespace tcmpi::lanes
