#pragma once

#include <array>

#include "lanes/lane_writer.hpp"

namespace tcmpi::lanes {

/// Flattens all streams of one rank on one GPU into one lane. A compute kernel hides NCCL's, and
/// either hides a copy, so that the lane's times are unions.
class Coverage {
 public:
  explicit Coverage(LaneWriter& lane) : lane_(&lane) {}

  /// In the order of their starts.
  void add(Kind kind, NameId name, const Mark& mark);
  void finish();

 private:
  struct Work {
    Kind kind = Kind::kernel;
    NameId name = 0;
    Mark mark{};
    std::uint64_t number = 0;
  };

  void advance(Nanos to);
  void write_piece();

  LaneWriter* lane_;
  std::array<Work, 3> ending_last_;  ///< of kernels, NCCL and copies
  std::uint64_t count_ = 0;
  Nanos now_ = 0;
  Work piece_;  ///< it may yet grow
};

}  // namespace tcmpi::lanes
