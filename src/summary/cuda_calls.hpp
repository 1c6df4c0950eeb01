#pragma once

#include <deque>
#include <functional>
#include <unordered_map>

#include "summary/activities.hpp"
#include "summary/names.hpp"
#include "summary/recorded_clock.hpp"

namespace tcmpi::summary {

/// Adds up the outermost CUDA calls, and finds those that wait for the GPU.
class CudaCalls {
 public:
  void add(const record::Batch& batch, const RecordedClock& clock, Names& names,
           Activities& activities, const std::function<void(const record::CudaCall&)>& on_blocking);

  /// Adds the calls that were held back.
  void finish(Activities& activities) const;

 private:
  /// A call and its copy come in either order, but close together.
  struct Launch {
    record::CudaCall call;
    record::Correlation blocking_copy = 0;
  };
  Launch& launch(record::Correlation correlation);

  std::vector<Launch> launches_;
  /// A call is recorded as it returns, so the one that it lay in may be yet to come.
  std::unordered_map<ThreadId, std::deque<record::CudaCall>> held_back_;
};

}  // namespace tcmpi::summary
