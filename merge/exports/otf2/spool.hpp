// An open location costs OTF2 a file and megabytes from malloc, so they are written one at a time.
// Until then their records wait here, packed, in memory that the merge's bound covers.
#pragma once

#include <functional>
#include <span>

#include "exports/tracks.hpp"

namespace tcmpi::exports::otf2 {

/// Each is one of OTF2's. Its numbers are the arguments of the function that writes it.
enum class Record : std::uint8_t {
  enter,  ///< the region, the place, and then pairs of an attribute and its value
  leave,
  send,
  isend,
  isend_complete,
  irecv_request,
  recv,
  irecv,
  collective_begin,
  collective_end,
  collective_request,
  collective_complete,
  put,
  get,
  atomic,
  access_complete,
  metric,  ///< the metric, and the bits of a double
};

using Numbers = std::span<const std::uint64_t>;

class Spool {
 public:
  /// A track's times must not decrease.
  void add(TrackId track, Nanos time, Record record, Numbers numbers);
  void add(TrackId track, Nanos time, Record record, std::initializer_list<std::uint64_t> numbers) {
    add(track, time, record, Numbers(numbers.begin(), numbers.size()));
  }

  void read(TrackId track, const std::function<void(Nanos, Record, Numbers)>& visit) const;

  [[nodiscard]] std::uint64_t count(TrackId track) const {
    return track < queues_.size() ? queues_[track].count : 0;
  }

  /// From the first record to the last.
  [[nodiscard]] Interval span() const { return span_; }

 private:
  using Bytes = std::vector<std::uint8_t>;

  struct Queue {
    std::vector<std::span<const std::uint8_t>> blocks;
    Bytes tail;
    Nanos last_time = 0;
    std::uint64_t count = 0;
  };

  void put_away_tail(Queue& queue);

  std::vector<Queue> queues_;
  std::vector<Bytes> slabs_;  ///< all tracks' blocks, in the order in which they filled
  Interval span_{INT64_MAX, 0};
};

}  // namespace tcmpi::exports::otf2
