#pragma once

#include "exports/export.hpp"
#include "exports/otf2/contents.hpp"

namespace tcmpi::exports::otf2 {

/// Turns the excerpt into records in the spool, and notes what they refer to.
Tally gather_events(Contents& contents);

}  // namespace tcmpi::exports::otf2
