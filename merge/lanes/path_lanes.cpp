// The critical path: its activities on each rank, and for the whole job the rank that it is on.
#include "lanes/sources.hpp"

namespace tcmpi::lanes {
namespace {

void add_ranks_in_turn(const Sources& sources, LaneSet& lanes) {
  for (auto piece = sources.path.rbegin(); piece != sources.path.rend();) {
    const Rank rank = piece->rank;
    Interval time{piece->time.start, piece->time.start};
    for (; piece != sources.path.rend() && piece->rank == rank && piece->time.start == time.end;
         ++piece) {
      time.end = piece->time.end;
    }
    const auto make_label = [&] {
      return Label{.kind = Kind::path,
                   .name = sources.own_names.on_path,
                   .own_name = "rank " + std::to_string(rank),
                   .peer = rank};
    };
    lanes.only({no_rank, Role::path}).add(rank, make_label, {time});
  }
}

}  // namespace

void add_critical_path(const Sources& sources, RankSpan ranks, LaneSet& lanes) {
  for (auto piece = sources.path.rbegin(); piece != sources.path.rend(); ++piece) {
    if (!ranks.has(piece->rank)) continue;
    const auto make_label = [&] {
      return Label{Kind::path, sources.activity_names.at(piece->activity)};
    };
    lanes.only({piece->rank, Role::path}).add(piece->activity, make_label, {piece->time});
  }
  if (ranks.first == 0) add_ranks_in_turn(sources, lanes);
}

}  // namespace tcmpi::lanes
