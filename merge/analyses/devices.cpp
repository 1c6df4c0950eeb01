#include "analyses/analysis.hpp"
#include "base/sorting.hpp"

namespace tcmpi::analyses {
namespace {

using tables::Table;
using tables::Unit;

/// The time for which 0, 1, 2, ... streams had work running.
std::vector<Nanos> stream_concurrency(const std::vector<const Lane*>& lanes, Nanos elapsed) {
  if (lanes.size() == 1 && lanes[0]->streams.size() == 1) {
    const Nanos busy = lanes[0]->streams.begin()->second.length();
    return busy > 0 ? std::vector{elapsed - busy, busy} : std::vector{elapsed};
  }
  std::vector<std::pair<Nanos, int>> changes;
  for (const Lane* lane : lanes) {
    for (const auto& stream : lane->streams) {
      for (const Interval& busy : stream.second.intervals()) {
        changes.emplace_back(busy.start, 1);
        changes.emplace_back(busy.end, -1);
      }
    }
  }
  sort_mostly_sorted(changes, std::less());
  std::vector<Nanos> times{elapsed};
  Nanos since = 0;
  int busy = 0;
  for (const auto& [time, change] : changes) {
    if (busy >= std::ssize(times)) times.resize(busy + 1);
    times[busy] += time - since;
    times[0] -= time - since;
    since = time;
    busy += change;
  }
  return times;
}

tables::Value text_if_known(const Scope& scope, StringId id) {
  return id != 0 ? tables::Value(scope.timeline().text(id)) : tables::Unavailable{};
}

}  // namespace

void add_devices(const Analysis& analysis, tables::Report& report) {
  const Scope& scope = analysis.scope;
  const Nanos elapsed = scope.elapsed();
  Table devices{.name = "devices",
                .title = "GPUs",
                .columns = {{"device", "GPU"},
                            {"ranks", "ranks"},
                            {"kernel_coverage", "kernel coverage", Unit::share},
                            {"overlap", "overlap", Unit::share},
                            {"overlap_mpi", "of MPI", Unit::share},
                            {"overlap_copies", "of copies", Unit::share},
                            {"overlap_nccl", "of NCCL", Unit::share},
                            {"exposed_ns", "exposed", Unit::nanos},
                            {"kernel_ns", "", Unit::nanos},
                            {"uuid", ""},
                            {"host", "host"},
                            {"name", "name"}}};
  Table concurrency{.name = "stream_concurrency",
                    .title = "Stream concurrency",
                    .columns = {{"device", "GPU"},
                                {"uuid", ""},
                                {"streams", "busy streams"},
                                {"total_ns", "time", Unit::nanos},
                                {"share", "share", Unit::share}}};
  for (const auto& [row, lanes] : by_device(analysis.lanes)) {
    const timeline::Device& device = scope.rows<timeline::Device>()[row];
    const tables::Value uuid = text_if_known(scope, device.uuid);
    tables::RankList ranks;
    for (const Lane* lane : lanes) ranks.push_back(lane->rank);
    const Overlap overlap = measure_overlap(lanes);
    const std::optional<GpuTime> time = busy_time(lanes);
    devices.add({row, ranks, time ? tables::ratio(time->kernels, elapsed) : std::nullopt,
                 overlap.all, overlap.mpi, overlap.copies, overlap.nccl, overlap.exposed,
                 time ? tables::Value(time->compute) : tables::Unavailable{}, uuid,
                 text_if_known(scope, device.host), text_if_known(scope, device.name)});
    if (!are_whole(lanes)) continue;
    const std::vector<Nanos> times = stream_concurrency(lanes, elapsed);
    for (std::size_t busy = 0; busy < times.size(); ++busy) {
      concurrency.add({row, uuid, busy, times[busy], tables::ratio(times[busy], elapsed)});
    }
  }
  for (Table* table : {&devices, &concurrency}) {
    scope.explain_gpu_table(*table, "kernels or copies");
    scope.explain_need_of_gpu_events(*table);
    report.tables.push_back(*table);
  }
}

}  // namespace tcmpi::analyses
