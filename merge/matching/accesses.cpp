#include "matching/accesses.hpp"

namespace tcmpi::matching {

using timeline::no_row;

std::vector<record::CallId> list_one_sided(const RankIndex& rank, timeline::Timeline& own) {
  std::vector<record::CallId> calls;
  for (const auto& seen : rank.recording().rows<record::MpiOneSided>()) {
    const RowId call = rank.call(seen.call);
    if (call == no_row) continue;
    const bool in_run = seen.target < rank.recording().info.world_size;
    own.add(rank.spanning(timeline::OneSided{.bytes_sent = seen.bytes_sent,
                                             .bytes_received = seen.bytes_received,
                                             .call = call,
                                             .communicator = rank.communicator(seen.communicator),
                                             .rank = rank.rank(),
                                             .target = in_run ? seen.target : no_rank,
                                             .flow = seen.flow},
                          no_row));
    calls.push_back(seen.call);
  }
  return calls;
}

void list_file_accesses(const RankIndex& rank, timeline::Timeline& own) {
  for (const auto& seen : rank.recording().rows<record::MpiFileAccess>()) {
    const RowId call = rank.call(seen.call);
    if (call == no_row) continue;
    timeline::FileAccess row{.bytes = seen.bytes,
                             .call = call,
                             .end_call = call,
                             .rank = rank.rank(),
                             .file = own.intern(text_of(rank.recording().strings, seen.file)),
                             .access = seen.access};
    if (seen.completed == 0) {
      const record::MpiCompletion* end = rank.completion(seen.operation);
      const bool done = end != nullptr && end->outcome == record::Outcome::done;
      row.end_call = done ? rank.call(end->call) : no_row;
      if (seen.access == record::Access::read) {
        row.bytes = done ? end->bytes : record::unknown_bytes;
      }
    }
    own.add(rank.spanning(row, row.end_call));
  }
}

}  // namespace tcmpi::matching
