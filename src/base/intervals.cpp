#include "base/intervals.hpp"

#include "base/sorting.hpp"

namespace tcmpi {
namespace {

using Place = std::vector<Interval>::const_iterator;

/// The next one that ends after `time`. It gallops, since one set may be far finer than the other.
Place next_after(Place place, Place end, std::int64_t time) {
  const auto is_over = [&](const Interval& one) { return one.end <= time; };
  std::ptrdiff_t step = 1;
  for (++place; step < end - place && is_over(place[step - 1]); step *= 2) place += step;
  return std::partition_point(place, place + std::min(step, end - place), is_over);
}

template <class Visit>
void for_each_overlap(const std::vector<Interval>& a, const std::vector<Interval>& b, Visit visit) {
  for (auto ours = a.begin(), theirs = b.begin(); ours != a.end() && theirs != b.end();) {
    visit(ours->within(*theirs));
    if (ours->end < theirs->end) {
      ours = next_after(ours, a.end(), theirs->start);
    } else {
      theirs = next_after(theirs, b.end(), ours->start);
    }
  }
}

}  // namespace

const std::vector<Interval>& TimeSet::intervals() const {
  if (!sorted_) {
    sort_mostly_sorted(intervals_, [](Interval a, Interval b) { return a.start < b.start; });
    auto last = intervals_.begin();
    for (const Interval piece : intervals_) {
      if (piece.start > last->end) *++last = piece;
      last->end = std::max(last->end, piece.end);
    }
    intervals_.erase(last + 1, intervals_.end());
    sorted_ = true;
  }
  return intervals_;
}

std::int64_t TimeSet::length() const {
  std::int64_t total = 0;
  for (const Interval& interval : intervals()) total += interval.length();
  return total;
}

std::int64_t TimeSet::search_length_within(Interval interval) const {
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
  if (a.intervals().empty()) return b.intervals().empty() ? a : b;
  if (b.intervals().empty()) return a;
  TimeSet either;
  either.intervals_.reserve(a.pieces() + b.pieces());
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
