// How much of a GPU a launch can fill at best. docs/tensor-cores.md defines it.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "base/flat_map.hpp"
#include "timeline/timeline.hpp"

namespace tcmpi::analyses {

struct Occupancy {
  std::uint64_t blocks;    ///< that fit on one multiprocessor at a time
  double share;            ///< of its warps that they take
  double waves;            ///< the grid over the blocks that fit on the whole GPU
  std::string_view limit;  ///< what keeps more blocks from fitting
};

/// Nothing for a GPU whose limits are not known, and for a shape that cannot have run on it.
std::optional<Occupancy> theoretical_occupancy(const timeline::Kernel& launch,
                                               const timeline::Device& device);

inline std::optional<Occupancy> theoretical_occupancy(const timeline::Kernel& launch,
                                                      const timeline::Timeline& timeline) {
  if (launch.device == timeline::no_row) return std::nullopt;
  return theoretical_occupancy(launch, timeline.rows<timeline::Device>()[launch.device]);
}

/// For many launches, of which few differ in anything but their grid.
class OccupancyCache {
 public:
  explicit OccupancyCache(const timeline::Timeline& timeline) : timeline_(timeline) {}

  std::optional<Occupancy> of(const timeline::Kernel& launch);

 private:
  const timeline::Timeline& timeline_;
  FlatMap<std::array<std::uint64_t, 3>, std::optional<Occupancy>> known_;
};

/// Of several launches, weighted by their time. Nothing where that of any is not known.
class MeanOccupancy {
 public:
  void add(const std::optional<Occupancy>& launch, Nanos time);

  [[nodiscard]] std::optional<double> share() const { return mean(share_); }
  [[nodiscard]] std::optional<double> waves() const { return mean(waves_); }
  /// Where all have the same.
  [[nodiscard]] std::optional<std::string> limit() const;

 private:
  [[nodiscard]] std::optional<double> mean(double value) const;

  double weight_ = 0;
  double share_ = 0;
  double waves_ = 0;
  std::string_view limit_;
  bool all_known_ = true;
};

}  // namespace tcmpi::analyses
