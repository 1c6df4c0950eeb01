#pragma once

#include <span>

#include "assembly/stages.hpp"
#include "clocks/alignment.hpp"

namespace tcmpi::assembly {

/// What must have happened before what, across clocks. It comes in pieces, as all of it would be
/// about as large as the timeline.
class Evidence {
 public:
  /// The ranks have their clocks, and the messages are matched.
  Evidence(const std::vector<Source>& sources, const timeline::Timeline& timeline);

  [[nodiscard]] std::size_t pieces() const;

  /// Threads may ask at once.
  [[nodiscard]] std::vector<clocks::Precedence> piece(std::size_t index) const;

 private:
  class Gatherer;

  /// The part of a collective that all others are tied to, since all pairs would grow with the
  /// square of the ranks.
  struct Hub {
    Nanos start = 0;
    Nanos end = timeline::unknown_time;
    Rank rank = no_rank;
    record::Pattern pattern = record::Pattern::unordered;
  };

  void find_hubs();

  const std::vector<Source>& sources_;
  const timeline::Timeline& timeline_;
  std::vector<int> clocks_;  ///< by rank
  std::vector<Hub> hubs_;    ///< by collective
};

}  // namespace tcmpi::assembly
