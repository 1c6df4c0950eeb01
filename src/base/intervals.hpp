#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace tcmpi {

/// In nanoseconds or in ticks.
struct Interval {
  std::int64_t start;
  std::int64_t end;

  [[nodiscard]] std::int64_t length() const { return end > start ? end - start : 0; }
  [[nodiscard]] Interval within(Interval other) const {
    return {std::max(start, other.start), std::min(end, other.end)};
  }
};

/// A set of moments, so that time which is covered twice counts once.
class TimeSet {
 public:
  TimeSet() = default;
  explicit TimeSet(Interval interval) { add(interval); }

  /// Quickest in the order of the starts.
  void add(Interval interval) {
    if (interval.length() == 0) return;
    if (!intervals_.empty() && interval.start <= intervals_.back().end) {
      Interval& last = intervals_.back();
      if (interval.start >= last.start) {
        last.end = std::max(last.end, interval.end);
        return;
      }
      sorted_ = false;
    }
    intervals_.push_back(interval);
  }
  void add(const TimeSet& other) {
    for (const Interval& interval : other.intervals_) add(interval);
  }

  /// Disjoint and sorted. Once it has been called, threads may read the set at once.
  [[nodiscard]] const std::vector<Interval>& intervals() const;
  /// How many intervals it holds in memory.
  [[nodiscard]] std::size_t pieces() const { return intervals_.size(); }
  [[nodiscard]] std::int64_t length() const;
  [[nodiscard]] std::int64_t length_within(Interval interval) const {
    if (intervals_.size() > 1) return search_length_within(interval);
    return intervals_.empty() ? 0 : intervals_.front().within(interval).length();
  }
  [[nodiscard]] std::int64_t length_in_common(const TimeSet& other) const;

  friend TimeSet operator|(const TimeSet& a, const TimeSet& b);
  friend TimeSet operator&(const TimeSet& a, const TimeSet& b);
  friend TimeSet operator-(const TimeSet& a, const TimeSet& b);

 private:
  [[nodiscard]] std::int64_t search_length_within(Interval interval) const;

  mutable std::vector<Interval> intervals_;
  mutable bool sorted_ = true;
};

}  // namespace tcmpi
