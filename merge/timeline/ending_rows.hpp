// How ranks ended. docs/file-format.md explains each column.
#pragma once

#include "records/state.hpp"

namespace tcmpi::timeline {

/// Where the main thread of a rank that did not end in good order was last seen, or else the thread
/// that aborted.
struct RankEnd {
  TCMPI_TABLE(RankEnd, "rank_end",
              (Nanos, lasted, as::nanos),
              (Nanos, gpu_missing, as::nanos),  // before the rank's `last`
              (Rank, rank, as::rank),
              (StringId, function, as::string),
              (StringId, last_call, as::string),
              (std::int32_t, signal, as::number),
              (std::int32_t, code, as::number),
              (record::Doing, doing, as::number),
              (std::uint8_t, aborted, as::number));
};

}  // namespace tcmpi::timeline
