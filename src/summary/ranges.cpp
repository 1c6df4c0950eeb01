#include "summary/ranges.hpp"

namespace tcmpi::summary {
namespace {

// A program may start ranges and never end them. Further ones keep their track open to the end.
constexpr std::size_t most_open_ranges = 1 << 15;

}  // namespace

record::ActivityTotal& Ranges::total_of(const Track& track, Activities& activities) {
  record::ActivityTotal& total = activities.find({.name = std::get<0>(track),
                                                  .domain = std::get<1>(track),
                                                  .kind = record::ActivityKind::range});
  total.shortest = {};
  return total;
}

void Ranges::add(const record::Batch& batch, const RecordedClock& clock, Names& names,
                 Activities& activities) {
  const auto ends = batch.rows<record::RangeEnd>();
  std::vector<record::RangeEnd> by_time(ends.begin(), ends.end());
  const auto begins = batch.rows<record::RangeBegin>();
  std::vector<record::RangeBegin> starts(begins.begin(), begins.end());
  const auto earlier = [](const auto& a, const auto& b) { return a.time < b.time; };
  std::stable_sort(by_time.begin(), by_time.end(), earlier);
  std::stable_sort(starts.begin(), starts.end(), earlier);

  for (record::RangeEnd& range : by_time) range.time = clock(range.time);
  for (record::RangeBegin& range : starts) range.time = clock(range.time);

  auto next_end = by_time.begin();
  for (const record::RangeBegin& range : starts) {
    while (next_end != by_time.end() && next_end->time < range.time) end(*next_end++, activities);
    if (range.kind != record::RangeKind::mark) begin(range, names, activities);
  }
  while (next_end != by_time.end()) end(*next_end++, activities);
}

void Ranges::begin(const record::RangeBegin& range, Names& names, Activities& activities) {
  const Track track{names.keep_if_room(range.name), names.keep_if_room(range.domain), range.thread};
  ++total_of(track, activities).calls;
  if (Nest& nest = nests_[track]; nest.depth++ == 0) nest.since = range.time;
  if (open_.size() == most_open_ranges) open_.erase(open_.begin());
  open_[range.id] = track;
  if (const auto early = early_ends_.extract(range.id)) end({early.mapped(), range.id}, activities);
}

void Ranges::end(const record::RangeEnd& range, Activities& activities) {
  const auto open = open_.extract(range.id);
  if (!open) {
    if (early_ends_.size() == most_open_ranges) early_ends_.clear();
    early_ends_[range.id] = range.time;
    return;
  }
  const auto nest = nests_.find(open.mapped());
  if (--nest->second.depth > 0) return;
  total_of(nest->first, activities).time += std::max(Ticks{}, range.time - nest->second.since);
  nests_.erase(nest);
}

void Ranges::finish(Ticks now, Activities& activities) const {
  for (const auto& [track, nest] : nests_) {
    total_of(track, activities).time += std::max(Ticks{}, now - nest.since);
  }
}

}  // namespace tcmpi::summary
