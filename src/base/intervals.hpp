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
  void add(Interval interval);
  void add(const TimeSet& other) { *this = *this | other; }

  /// Disjoint and sorted.
  [[nodiscard]] const std::vector<Interval>& intervals() const;
  /// How many intervals it holds in memory.
  [[nodiscard]] std::size_t pieces() const { return intervals_.size(); }
  [[nodiscard]] std::int64_t length() const;
  [[nodiscard]] std::int64_t length_within(Interval interval) const;
  [[nodiscard]] std::int64_t length_in_common(const TimeSet& other) const;

  friend TimeSet operator|(const TimeSet& a, const TimeSet& b);
  friend TimeSet operator&(const TimeSet& a, const TimeSet& b);
  friend TimeSet operator-(const TimeSet& a, const TimeSet& b);

 private:
  mutable std::vector<Interval> intervals_;
  mutable bool sorted_ = true;
};

}  // namespace tcmpi
