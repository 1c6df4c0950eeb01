#include "base/intervals.hpp"

#include <utility>

namespace tcmpi {
namespace {

void append(std::vector<Interval>& intervals, Interval interval) {
  if (!intervals.empty() && interval.start >= intervals.back().start &&
      interval.start <= intervals.back().end) {
    intervals.back().end = std::max(intervals.back().end, interval.end);
  } else {
    intervals.push_back(interval);
  }
}

template <class Visit>
void for_each_overlap(const std::vector<Interval>& a, const std::vector<Interval>& b, Visit visit) {
  for (auto ours = a.begin(), theirs = b.begin(); ours != a.end() && theirs != b.end();) {
    visit(ours->within(*theirs));
    ++(ours->end < theirs->end ? ours : theirs);
  }
}

}  // namespace

void TimeSet::add(Interval interval) {
  if (interval.length() == 0) return;
  if (!intervals_.empty() && interval.start < intervals_.back().start) sorted_ = false;
  append(intervals_, interval);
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

std::int64_t TimeSet::length() const {
  std::int64_t total = 0;
  for (const Interval& interval : intervals()) total += interval.length();
  return total;
}

std::int64_t TimeSet::length_within(Interval interval) const {
  if (intervals_.empty()) return 0;
  auto piece = std::partition_point(intervals().begin(), intervals().end(),
                                    [&](Interval one) { return one.end <= interval.start; });
  std::int64_t total = 0;
  for (; piece != intervals_.end() && piece->start < interval.end; ++piece) {
    total += piece->within(interval).length();
  }
  return total;
}

std::int64_t TimeSet::length_in_common(const TimeSet& other) const {
  std::int64_t total = 0;
  for_each_overlap(intervals(), other.intervals(), [&](Interval both) { total += both.length(); });
  return total;
}

TimeSet operator|(const TimeSet& a, const TimeSet& b) {
  TimeSet either;
  auto theirs = b.intervals().begin();
  for (const Interval& ours : a.intervals()) {
    while (theirs != b.intervals_.end() && theirs->start < ours.start) either.add(*theirs++);
    either.add(ours);
  }
  while (theirs != b.intervals_.end()) either.add(*theirs++);
  return either;
}

TimeSet operator&(const TimeSet& a, const TimeSet& b) {
  TimeSet common;
  for_each_overlap(a.intervals(), b.intervals(), [&](Interval both) { common.add(both); });
  return common;
}

TimeSet operator-(const TimeSet& a, const TimeSet& b) {
  TimeSet outside;
  std::int64_t since = INT64_MIN;
  for (const Interval& interval : b.intervals()) {
    if (since < interval.start) outside.intervals_.push_back({since, interval.start});
    since = interval.end;
  }
  outside.intervals_.push_back({since, INT64_MAX});
  return a & outside;
}

}  // namespace tcmpi
