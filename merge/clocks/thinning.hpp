#pragma once

#include "clocks/alignment.hpp"

namespace tcmpi::clocks {

/// Leaves out those that others imply, as long as two clocks keep their rates over a short time.
/// Of a stream of messages that is all but the quickest few in a hundred.
std::vector<Precedence> thinned(const std::vector<Precedence>& precedences);

}  // namespace tcmpi::clocks
