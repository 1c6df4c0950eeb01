#pragma once

#include <algorithm>
#include <vector>

#include "timeline/rows.hpp"

namespace tcmpi::analyses {

struct Interval {
  Nanos start;
  Nanos end;

  [[nodiscard]] Nanos length() const { return std::max<Nanos>(0, end - start); }
  [[nodiscard]] Interval within(Interval other) const {
    return {std::max(start, other.start), std::min(end, other.end)};
  }
};

template <timeline::Timed Row>
Interval interval_of(const Row& row) {
  return {row.start, end_of(row)};
}

/// A set of moments, so that time which is covered twice counts once.
class TimeSet {
 public:
  /// Quickest in the order of the starts.
  void add(Interval interval);
  void add(const TimeSet& other);

  /// Disjoint and sorted.
  [[nodiscard]] const std::vector<Interval>& intervals() const;
  [[nodiscard]] Nanos length() const;
  [[nodiscard]] Nanos length_in_common(const TimeSet& other) const;

  friend TimeSet operator|(TimeSet a, const TimeSet& b) {
    a.add(b);
    return a;
  }

 private:
  mutable std::vector<Interval> intervals_;
  mutable bool sorted_ = true;
};

}  // namespace tcmpi::analyses
