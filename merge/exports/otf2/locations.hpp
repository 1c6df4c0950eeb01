#pragma once

#include <otf2/otf2.h>

#include "exports/tracks.hpp"

namespace tcmpi::exports::otf2 {

/// OTF2's numbers for the tracks and their owners. Readers expect a rank's process and its main
/// thread to have the rank's number, so those come first.
struct Locations {
  /// One rank's use of one GPU.
  struct Accelerator {
    Rank rank;
    RowId device;
  };

  Locations(const Excerpt& excerpt, const Tracks& tracks);

  std::vector<TrackId> tracks_in_order;
  std::vector<OTF2_LocationRef> location_of;    ///< by track
  std::vector<OTF2_LocationGroupRef> group_of;  ///< by track
  std::vector<Accelerator> accelerators;        ///< the groups that follow the ranks'
};

OTF2_LocationType location_type_of(TrackKind kind);

}  // namespace tcmpi::exports::otf2
