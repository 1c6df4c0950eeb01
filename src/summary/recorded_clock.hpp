#pragma once

#include <deque>

#include "records/process.hpp"

namespace tcmpi::summary {

/// A clock that stands still during pauses. It remembers only the latest of them.
class RecordedClock {
 public:
  void add(const record::HoldChange& change);

  [[nodiscard]] Ticks operator()(Ticks time) const;

  /// `row`, with its start and duration by this clock.
  template <class Row>
  [[nodiscard]] Row applied_to(Row row) const {
    if (points_.empty()) return row;
    const Ticks end = (*this)(row.start + row.duration);
    row.start = (*this)(row.start);
    row.duration = end - row.start;
    return row;
  }

 private:
  struct Point {
    record::HoldChange change;
    Ticks reading;
    std::uint64_t holds;  ///< from then on
  };

  static Ticks reading_after(const Point& point, Ticks time);

  std::deque<Point> points_;
};

}  // namespace tcmpi::summary
