#pragma once

#include "timeline/timeline.hpp"

namespace tcmpi::audit {

/// For how long any rank was inside MPI in any stretch. What lies near in time lies near in memory,
/// which a list for each rank would not do.
class TimeInMpi {
 public:
  explicit TimeInMpi(const timeline::Timeline& timeline);

  [[nodiscard]] Nanos within(Rank rank, Interval stretch) const {
    return stretch.length() > 0 ? until(rank, stretch.end) - until(rank, stretch.start) : 0;
  }

 private:
  /// Calls without a break between them.
  struct Stay {
    Interval span{INT64_MIN, INT64_MIN};
    Nanos earlier = 0;  ///< the length of all before it
  };

  struct Places {
    std::size_t first;
    std::size_t end;
  };

  /// The stays of some successive calls, rank after rank. Each rank's begin with its last before.
  struct Block {
    Nanos start;
    std::vector<Places> of_rank;
  };

  [[nodiscard]] Nanos until(Rank rank, Nanos time) const;

  std::vector<Block> blocks_;
  std::vector<Stay> stays_;
};

}  // namespace tcmpi::audit
