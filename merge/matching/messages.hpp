#pragma once

#include "matching/buffers.hpp"
#include "matching/halves.hpp"

namespace tcmpi::matching {

/// MPI lets no message overtake another with the same communicator, sender, receiver and tag, and
/// gives them to receives in the order in which those were posted. So on each such channel the n-th
/// send meets the n-th receive. From the first place where the count is in doubt, nothing is
/// matched.
class MessageMatcher {
 public:
  void reserve(std::size_t halves) { halves_.reserve(halves); }

  /// `first_call` is the row of the rank's first MPI call in the whole timeline.
  void add(const Halves& rank, RowId first_call);

  /// Adds the messages, once. Their times are still on the clocks of the ranks that took them.
  void match(BufferLinks& buffers, timeline::Timeline& timeline);

 private:
  struct Stretch {
    Route route;
    std::size_t first_half;
    RowId first_call;
  };

  std::vector<Half> halves_;  ///< of all ranks, since one large table pages better than many
  std::vector<Stretch> sends_;
  std::vector<Stretch> receives_;
};

/// Until the clocks are aligned, `duration` holds the moment at which the receive ended.
inline Nanos arrival_of(const timeline::Message& message) { return message.duration; }

}  // namespace tcmpi::matching
