// Ways through tables that are sorted by start, which touch only a window of each.
#pragma once

#include <span>
#include <vector>

#include "lanes/sources.hpp"

namespace tcmpi::lanes {

/// Of rows that start at once, those of `first` come first.
template <class First, class Second, class Visit>
void in_time_order(const std::vector<First>& first, const std::vector<Second>& second,
                   Visit visit) {
  auto other = second.begin();
  for (const First& row : first) {
    for (; other != second.end() && other->start < row.start; ++other) visit(*other);
    visit(row);
  }
  for (; other != second.end(); ++other) visit(*other);
}

/// Finds the rows that describe an event and start with it, such as the collective of a call.
template <class Row>
class Companions {
 public:
  Companions(const Sources& sources, RankSpan ranks)
      : rest_(sources.rows<Row>()), ranks_(ranks), latest_(ranks.end - ranks.first) {}

  /// Those of the rank with this start. It must not be earlier than the last one asked for.
  std::span<const Row* const> at(Rank rank, Nanos start) {
    for (; !rest_.empty() && rest_.front().start <= start; rest_ = rest_.subspan(1)) {
      const Row& row = rest_.front();
      if (!ranks_.has(row.rank)) continue;
      Latest& latest = latest_[row.rank - ranks_.first];
      if (std::exchange(latest.start, row.start) != row.start) latest.rows.clear();
      latest.rows.push_back(&row);
      latest_start_ = row.start;
    }
    if (latest_start_ != start) return {};
    const Latest& latest = latest_[rank - ranks_.first];
    return latest.start == start ? latest.rows : std::span<const Row* const>();
  }

 private:
  struct Latest {
    Nanos start = INT64_MIN;
    std::vector<const Row*> rows;
  };

  std::span<const Row> rest_;
  RankSpan ranks_;
  Nanos latest_start_ = INT64_MIN;
  std::vector<Latest> latest_;
};

}  // namespace tcmpi::lanes
