#include "analyses/intervals.hpp"

#include <utility>

namespace tcmpi::analyses {
namespace {

void append(std::vector<Interval>& intervals, Interval interval) {
  if (!intervals.empty() && interval.start >= intervals.back().start &&
      interval.start <= intervals.back().end) {
    intervals.back().end = std::max(intervals.back().end, interval.end);
  } else {
    intervals.push_back(interval);
  }
}

}  // namespace

void TimeSet::add(Interval interval) {
  if (interval.length() == 0) return;
  if (!intervals_.empty() && interval.start < intervals_.back().start) sorted_ = false;
  append(intervals_, interval);
}

void TimeSet::add(const TimeSet& other) {
  for (const Interval& interval : other.intervals_) add(interval);
}

const std::vector<Interval>& TimeSet::intervals() const {
  if (!sorted_) {
    std::vector<Interval> pieces = std::exchange(intervals_, {});
    std::stable_sort(pieces.begin(), pieces.end(),
                     [](Interval a, Interval b) { return a.start < b.start; });
    for (const Interval& piece : pieces) append(intervals_, piece);
    sorted_ = true;
  }
  return intervals_;
}

Nanos TimeSet::length() const {
  Nanos total = 0;
  for (const Interval& interval : intervals()) total += interval.length();
  return total;
}

Nanos TimeSet::length_in_common(const TimeSet& other) const {
  Nanos total = 0;
  auto ours = intervals().begin();
  auto theirs = other.intervals().begin();
  while (ours != intervals_.end() && theirs != other.intervals_.end()) {
    total += ours->within(*theirs).length();
    ++(ours->end < theirs->end ? ours : theirs);
  }
  return total;
}

}  // namespace tcmpi::analyses
