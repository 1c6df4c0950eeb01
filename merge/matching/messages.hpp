#pragma once

#include "matching/buffers.hpp"
#include "matching/halves.hpp"

namespace tcmpi::matching {

/// Adds the messages. Their times are still on the clocks of the ranks that took them.
///
/// MPI lets no message overtake another with the same communicator, sender, receiver and tag, and
/// gives them to receives in the order in which those were posted. So on each such channel the n-th
/// send meets the n-th receive. From the first place where the count is in doubt, nothing is
/// matched.
void match_messages(std::vector<Halves> ranks, BufferLinks& buffers, timeline::Timeline& timeline);

/// Until the clocks are aligned, `duration` holds the moment at which the receive ended.
inline Nanos arrival_of(const timeline::Message& message) { return message.duration; }

}  // namespace tcmpi::matching
