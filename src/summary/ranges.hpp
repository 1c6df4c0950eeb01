#pragma once

#include <map>
#include <unordered_map>

#include "summary/activities.hpp"
#include "summary/names.hpp"
#include "summary/recorded_clock.hpp"

namespace tcmpi::summary {

/// Adds up NVTX ranges. Where ranges of one name are open together on a thread, that time counts
/// once.
class Ranges {
 public:
  void add(const record::Batch& batch, const RecordedClock& clock, Names& names,
           Activities& activities);

  /// Adds the time of those that are still open. `now` is by the recorded clock.
  void finish(Ticks now, Activities& activities) const;

 private:
  using Track = std::tuple<StringId, StringId, ThreadId>;  ///< name, domain and thread

  struct Nest {
    Ticks since{};
    int depth = 0;
  };

  static record::ActivityTotal& total_of(const Track& track, Activities& activities);
  void begin(const record::RangeBegin& range, Names& names, Activities& activities);
  void end(const record::RangeEnd& range, Activities& activities);

  std::unordered_map<std::uint64_t, Track> open_;
  std::unordered_map<std::uint64_t, Ticks> early_ends_;  ///< from another thread than the start
  std::map<Track, Nest> nests_;
};

}  // namespace tcmpi::summary
