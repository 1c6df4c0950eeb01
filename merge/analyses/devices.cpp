#include "analyses/analysis.hpp"
#include "analyses/concurrency.hpp"

namespace tcmpi::analyses {
namespace {

using tables::Table;
using tables::Unit;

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
  const auto times_by_device = measure_stream_concurrency(scope);
  for (const auto& [row, lanes] : by_device(analysis.lanes)) {
    const timeline::Device& device = scope.rows<timeline::Device>()[row];
    const tables::Value uuid = text_if_known(scope, device.uuid);
    tables::RankList ranks;
    for (const Lane* lane : lanes) ranks.push_back(lane->rank);
    const Overlap overlap = measure_overlap(lanes);
    const std::optional<GpuTime> time = busy_time(lanes, &Lane::of_device);
    devices.add({row, ranks, time ? tables::ratio(time->kernels, elapsed) : std::nullopt,
                 overlap.all, overlap.mpi, overlap.copies, overlap.nccl, overlap.exposed,
                 time ? tables::Value(time->compute) : tables::Unavailable{}, uuid,
                 text_if_known(scope, device.host), text_if_known(scope, device.name)});
    if (!are_whole(lanes)) continue;
    const std::vector<Nanos>& times = times_by_device[row];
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
