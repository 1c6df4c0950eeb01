#include "matching/rank_index.hpp"

#include <algorithm>

namespace tcmpi::matching {

RankIndex::RankIndex(const Recording& recording, timeline::Timeline& own)
    : recording_(recording), call_rows_(own.rows<timeline::MpiCall>()) {
  const auto& calls = recording.rows<record::MpiCall>();
  calls_.reserve(calls.size());
  for (RowId row = 0; row < std::ssize(calls); ++row) {
    calls_.add(calls[row].id, row);
    has_several_threads_ |= calls[row].thread != calls.front().thread;
  }
  calls_.close();

  const auto& ends = recording.rows<record::MpiCompletion>();
  completions_.reserve(ends.size());
  for (RowId row = 0; row < std::ssize(ends); ++row) completions_.add(ends[row].operation, row);
  completions_.close();

  CommunicatorIndex known;
  for (const auto& seen : recording.rows<record::MpiCommunicator>()) {
    const RowId row = known.row_of({.id = seen.id,
                                    .size = seen.size + seen.remote_size,
                                    .inter = seen.remote_size > 0,
                                    .foreign = seen.foreign},
                                   own);
    communicators_[{seen.index}] = row;
    own.add(timeline::Member{row, rank(), seen.leader, seen.position});
  }
}

RowId CommunicatorIndex::row_of(const timeline::Communicator& communicator,
                                timeline::Timeline& timeline) {
  // One without an id could be any, so each rank's is its own and nothing on it is matched.
  if (communicator.id == 0 || !rows_.contains(communicator.id)) {
    rows_[communicator.id] = timeline.add(communicator);
  }
  return rows_[communicator.id];
}

std::vector<bool> ranks_that_stop_early(const timeline::Timeline& timeline) {
  const auto& processes = timeline.rows<timeline::Process>();
  std::vector<bool> stops(processes.size());
  for (const timeline::Process& process : processes) {
    stops[process.rank] = process.ending == timeline::Ending::left_out ||
                          process.mpi == record::SourceState::left_out || process.summarised != 0;
  }
  for (const timeline::Pause& pause : timeline.rows<timeline::Pause>()) {
    // The counts of a last pause are written as MPI ends.
    if (is_final(pause.hold) || processes[pause.rank].mpi != record::SourceState::finished) {
      stops[pause.rank] = true;
    }
  }
  return stops;
}

}  // namespace tcmpi::matching
