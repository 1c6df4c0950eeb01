#pragma once

#include <map>

#include "matching/rank_index.hpp"

namespace tcmpi::matching {

/// Adds one rank's parts to its own timeline, each with a collective that has only that part.
/// Gives their operations.
std::vector<record::OperationId> list_collective_parts(const RankIndex& rank,
                                                       timeline::Timeline& own);

/// Joins the ranks' collectives. They carry their number on the communicator, so a loss does not
/// upset the rest.
class CollectiveMatcher {
 public:
  explicit CollectiveMatcher(timeline::Timeline& timeline) : timeline_(timeline) {}

  /// Takes one rank's view of a collective, and gives the row of the whole.
  RowId join(const timeline::Collective& seen);

  /// After the last rank: says of each collective whether all its parts are there.
  void count_parts();

 private:
  /// Those whose numbers count on from each other, as all but the persistent ones do.
  struct Series {
    std::vector<std::pair<std::uint64_t, RowId>> rising;
    std::size_t next = 0;
    std::map<std::uint64_t, RowId> others;  ///< that earlier ranks had missed

    /// It is `no_row` for a new one.
    RowId& row_of(std::uint64_t sequence);
  };

  timeline::Timeline& timeline_;
  FlatMap<std::tuple<RowId, std::uint32_t>, Series> series_;
};

}  // namespace tcmpi::matching
