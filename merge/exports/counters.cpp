#include "exports/counters.hpp"

#include <algorithm>
#include <map>

#include "timeline/throttling.hpp"

namespace tcmpi::exports {
namespace {

using namespace timeline;

/// For each GPU, the first exported rank that uses it. Another rank may have sampled it.
std::vector<Rank> find_owners(const Excerpt& excerpt) {
  std::vector<Rank> owners(excerpt.rows<Device>().size(), no_rank);
  const auto claim = [&](const auto& rows) {
    for (const auto& row : rows) {
      if (row.device == no_row || !excerpt.has_rank(row.rank)) continue;
      Rank& owner = owners[row.device];
      if (owner == no_rank || row.rank < owner) owner = row.rank;
    }
  };
  claim(excerpt.rows<Stream>());
  claim(excerpt.rows<GpuMetric>());
  claim(excerpt.rows<GpuSensor>());
  return owners;
}

bool is_throttled(std::int64_t reasons) {
  return std::ranges::any_of(throttle_reasons,
                             [&](const ThrottleReason& one) { return (reasons & one.bit) != 0; });
}

class Reader {
 public:
  Reader(const Excerpt& excerpt, Tracks& tracks, const std::function<void(const Reading&)>& write)
      : excerpt_(excerpt),
        tracks_(tracks),
        write_(write),
        owners_(find_owners(excerpt)),
        last_sensors_(owners_.size()) {}

  template <class Row>
  void read_table() {
    for (const Row& row : excerpt_.rows<Row>()) read(row);
    write_earlier();
    latest_ = INT64_MIN;
  }

  std::uint64_t count = 0;

 private:
  void read(const MemoryUse& use) {
    if (!excerpt_.has_rank(use.rank)) return;
    add({use.rank, TrackKind::memory_use, use.device}, use.time,
        use.memory == record::Memory::managed ? Counter::managed_memory : Counter::device_memory,
        static_cast<double>(use.bytes));
  }

  void read(const GpuMetric& sample) {
    if (!has(sample.device) || sample.time + sample.period <= excerpt_.window().start) return;
    const Track track{owners_[sample.device], TrackKind::gpu_metrics, sample.device};
    constexpr double per_percent = record::whole_share / 100.0;
    add(track, sample.time, Counter::sm_active, sample.sm / per_percent);
    add(track, sample.time, Counter::tensor_active, sample.tensor / per_percent);
    add(track, sample.time, Counter::dram_active, sample.dram / per_percent);
  }

  void read(const GpuSensor& sample) {
    if (!has(sample.device)) return;
    const Track track{owners_[sample.device], TrackKind::gpu_sensors, sample.device};
    if (const GpuSensor* last = std::exchange(last_sensors_[sample.device], &sample)) {
      const auto add_rate = [&](Counter counter, std::int64_t from, std::int64_t to) {
        if (from < 0 || to < from || sample.time <= last->time) return;
        const double seconds = static_cast<double>(sample.time - last->time) / second;
        add(track, sample.time, counter, static_cast<double>(to - from) / seconds);
      };
      add_rate(Counter::nvlink_sent, last->nvlink_sent, sample.nvlink_sent);
      add_rate(Counter::nvlink_received, last->nvlink_received, sample.nvlink_received);
    }
    add(track, sample.time, Counter::nvlink_errors, static_cast<double>(sample.nvlink_errors));
    add(track, sample.time, Counter::power, sample.milliwatts / 1000.0);
    add(track, sample.time, Counter::temperature, sample.celsius);
    add(track, sample.time, Counter::sm_clock, sample.sm_megahertz);
    add(track, sample.time, Counter::memory_clock, sample.memory_megahertz);
    add(track, sample.time, Counter::memory_used, static_cast<double>(sample.memory_used));
    if (sample.throttle_reasons >= 0) {
      add(track, sample.time, Counter::throttled, is_throttled(sample.throttle_reasons) ? 1 : 0);
    }
  }

  [[nodiscard]] bool has(RowId device) const {
    return device != no_row && owners_[device] != no_rank;
  }

  /// A negative value was not read.
  void add(const Track& track, Nanos time, Counter counter, double value) {
    const bool is_out_of_order = time < latest_;  // only in a damaged file
    if (value < 0 || time >= excerpt_.window().end || is_out_of_order) return;
    latest_ = time;
    const TrackId id = tracks_.id_of(track);
    if (time <= excerpt_.window().start) {
      earlier_[{id, counter}] = value;
      return;
    }
    write_earlier();
    write_({id, counter, time, value});
    ++count;
  }

  void write_earlier() {
    for (const auto& [key, value] : earlier_) {
      write_({key.first, key.second, excerpt_.window().start, value});
    }
    count += earlier_.size();
    earlier_.clear();
  }

  const Excerpt& excerpt_;
  Tracks& tracks_;
  const std::function<void(const Reading&)>& write_;
  std::vector<Rank> owners_;
  std::vector<const GpuSensor*> last_sensors_;
  std::map<std::pair<TrackId, Counter>, double> earlier_;
  Nanos latest_ = INT64_MIN;
};

}  // namespace

std::uint64_t write_readings(const Excerpt& excerpt, Tracks& tracks,
                             const std::function<void(const Reading&)>& write) {
  Reader reader(excerpt, tracks, write);
  reader.read_table<MemoryUse>();
  reader.read_table<GpuMetric>();
  reader.read_table<GpuSensor>();
  return reader.count;
}

}  // namespace tcmpi::exports
