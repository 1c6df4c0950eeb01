#include "assembly/assemble.hpp"

#include "assembly/endings.hpp"
#include "assembly/hardware.hpp"
#include "assembly/import_job.hpp"
#include "assembly/memory.hpp"
#include "assembly/stages.hpp"
#include "matching/accesses.hpp"
#include "matching/collectives.hpp"
#include "matching/messages.hpp"

namespace tcmpi::assembly {

timeline::Timeline assemble(const Run& run) {
  using timeline::unknown_time;
  timeline::Timeline timeline;
  const RankInfo& first = run.recordings.front().info;
  timeline.info.run_id = first.run_id;
  timeline.info.command = first.command;
  timeline.info.launcher = first.launcher;

  std::int64_t world_size = 0;
  std::size_t calls = 0;
  for (const Recording& recording : run.recordings) {
    world_size = std::max(world_size, recording.info.world_size);
    calls += recording.rows<record::MpiCall>().size();
  }
  timeline.rows<timeline::MpiCall>().reserve(calls);
  for (Rank rank = 0; rank < world_size; ++rank) {
    timeline.add(timeline::Process{.first = unknown_time,
                                   .last = unknown_time,
                                   .init_end = unknown_time,
                                   .finalize_start = unknown_time,
                                   .clock_offset = unknown_time,
                                   .clock_error = unknown_time,
                                   .rank = rank,
                                   .clock = -1});
  }

  for (const int rank : run.left_out) {
    timeline.rows<timeline::Process>()[rank].ending = timeline::Ending::left_out;
  }

  DevicesByUuid devices;
  std::vector<Source> sources;
  std::vector<matching::RankIndex> indexes;
  for (const Recording& recording : run.recordings) {
    indexes.emplace_back(recording, std::ssize(timeline.rows<timeline::MpiCall>()));
    import_host(sources.emplace_back(recording, devices, timeline), timeline);
    import_totals(sources.back(), timeline);
    import_job(recording.info, timeline);
    import_ending(sources.back(), timeline);
  }
  name_call_sites(sources, timeline);
  import_cuda(sources, timeline);
  import_nccl(sources, timeline);
  matching::match_communicators(indexes, timeline);
  matching::BufferLinks buffers(indexes);
  matching::match_messages(indexes, buffers, timeline);
  matching::match_collectives(indexes, buffers, timeline);
  matching::link_accesses(indexes, buffers, timeline);
  import_memory(sources, buffers, timeline);
  indexes.clear();
  import_hardware(sources, timeline);
  align_clocks(sources, timeline);
  put_in_order(timeline);
  add_warnings(run, timeline);
  warn_of_hardware(timeline);
  return timeline;
}

}  // namespace tcmpi::assembly
