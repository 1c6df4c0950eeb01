#pragma once

#include "analyses/analysis.hpp"

namespace tcmpi::findings {

/// Adds where the finding's ranks lose the time, and an example. Without a `kind`, that may be in
/// anything.
void add_lost_time(const analyses::Analysis& analysis, std::optional<graph::Kind> kind,
                   analyses::Finding& finding);

}  // namespace tcmpi::findings
