#pragma once

#include <array>
#include <vector>

#include "base/intervals.hpp"
#include "records/process.hpp"

namespace tcmpi::summary {

/// Shares out recorded time among layers, in bounded memory. A moment goes to the first layer that
/// covers it. Intervals may come out of order, until so many later ones have come that their time
/// has been settled; the layer's time is then unknown, and so is that of those after it.
class LayeredTime {
 public:
  static constexpr std::size_t layer_count = 3;

  struct Totals {
    Ticks recorded{};
    std::array<Ticks, layer_count> layers{};  ///< or unknown_ticks
  };

  explicit LayeredTime(std::size_t most_pieces = 1 << 16) : most_pieces_(most_pieces) {}

  /// Forgets all time before this.
  void start_at(Ticks time);
  void stop_at(Ticks time) { stop_ = raw(time); }

  void add(std::size_t layer, Ticks start, Ticks duration);
  void add(const record::HoldChange& change);

  /// Settles all time up to `now`.
  Totals finish(Ticks now);

 private:
  void settle(std::int64_t horizon);
  TimeSet take_recorded_time(std::int64_t horizon);

  std::size_t most_pieces_;
  std::int64_t start_ = 0;
  std::int64_t settled_ = 0;
  std::int64_t stop_ = INT64_MAX;
  std::array<TimeSet, layer_count> layers_;
  std::vector<record::HoldChange> changes_;
  std::uint64_t holds_ = 0;
  std::size_t first_unknown_layer_ = layer_count;
  Totals totals_;
};

}  // namespace tcmpi::summary
