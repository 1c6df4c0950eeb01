#pragma once

#include "exports/otf2/archive.hpp"
#include "exports/otf2/contents.hpp"
#include "exports/otf2/locations.hpp"

namespace tcmpi::exports::otf2 {

/// The attribute for a call's place follows those in the contents.
inline OTF2_AttributeRef place_attribute(const Contents& contents) {
  return contents.attributes.size();
}

/// Writes the spool into the locations' files, of which one is open at a time.
void write_records(const Archive& archive, const Contents& contents, const Locations& locations);

}  // namespace tcmpi::exports::otf2
