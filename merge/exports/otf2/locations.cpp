#include "exports/otf2/locations.hpp"

#include <algorithm>
#include <numeric>
#include <span>

namespace tcmpi::exports::otf2 {

Locations::Locations(const Excerpt& excerpt, const Tracks& tracks)
    : tracks_in_order(tracks.size()), location_of(tracks.size()), group_of(tracks.size()) {
  const std::size_t ranks = excerpt.ranks().size();
  std::iota(tracks_in_order.begin(), tracks_in_order.end(), 0);
  std::ranges::sort(std::span(tracks_in_order).subspan(ranks), {},
                    [&](TrackId id) { return tracks[id].key(); });
  FlatMap<std::tuple<Rank, RowId>, bool> seen;
  for (std::size_t location = 0; location < tracks.size(); ++location) {
    const TrackId id = tracks_in_order[location];
    const Track& track = tracks[id];
    location_of[id] = location;
    group_of[id] = excerpt.place_of(track.rank);
    if (location_type_of(track.kind) == OTF2_LOCATION_TYPE_CPU_THREAD) continue;
    const std::size_t accelerator = seen.position_of({track.rank, track.device});
    if (accelerator == accelerators.size()) accelerators.push_back({track.rank, track.device});
    group_of[id] = ranks + accelerator;
  }
}

OTF2_LocationType location_type_of(TrackKind kind) {
  if (kind >= TrackKind::memory_use) return OTF2_LOCATION_TYPE_METRIC;
  return kind >= TrackKind::migrations ? OTF2_LOCATION_TYPE_ACCELERATOR_STREAM
                                       : OTF2_LOCATION_TYPE_CPU_THREAD;
}

}  // namespace tcmpi::exports::otf2
