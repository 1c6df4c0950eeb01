#pragma once

#include "exports/otf2/archive.hpp"
#include "exports/otf2/contents.hpp"
#include "exports/otf2/locations.hpp"

namespace tcmpi::exports::otf2 {

/// Defines all that the records refer to.
void write_definitions(const Archive& archive, Contents& contents, const Locations& locations);

}  // namespace tcmpi::exports::otf2
