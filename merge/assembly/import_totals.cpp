#include "assembly/stages.hpp"

namespace tcmpi::assembly {

void import_totals(Source& source, timeline::Timeline& timeline) {
  for (const record::ActivityTotal& total : source.rows<record::ActivityTotal>()) {
    timeline.add(timeline::ActivityTotal{.calls = total.calls,
                                         .time = source.total(total.time),
                                         .shortest = source.total(total.shortest),
                                         .longest = source.total(total.longest),
                                         .bytes = total.bytes,
                                         .site = total.site,
                                         .name = total.kind == record::ActivityKind::kernel
                                                     ? source.demangled(total.name)
                                                     : source.string(total.name),
                                         .domain = source.string(total.domain),
                                         .kind = total.kind,
                                         .copy_kind = total.copy_kind,
                                         .from_memory = total.from_memory,
                                         .to_memory = total.to_memory,
                                         .rank = source.rank(),
                                         .mma = total.mma});
  }
  const std::int64_t ranks = source.info().world_size;
  for (const record::TransferTotal& total : source.rows<record::TransferTotal>()) {
    timeline.add(timeline::TransferTotal{.count = total.count,
                                         .led = total.led,
                                         .time = source.total(total.time),
                                         .bytes_sent = total.bytes_sent,
                                         .bytes_received = total.bytes_received,
                                         .name = source.string(total.name),
                                         .peer = total.peer < ranks ? total.peer : no_rank,
                                         .size = total.size,
                                         .kind = total.kind,
                                         .rank = source.rank()});
  }
  for (const record::HostTotal& total : source.rows<record::HostTotal>()) {
    timeline.add(timeline::HostTotal{
        source.total(total.recorded), source.total(total.stalled), source.total(total.mpi),
        source.total(total.cuda_blocked), source.total(total.on_other_threads),
        source.total(total.between_polls), total.hold_changes, total.holds, source.rank()});
  }
}

}  // namespace tcmpi::assembly
