#pragma once

#include <deque>
#include <map>
#include <vector>

#include "records/cuda.hpp"
#include "records/process.hpp"

namespace tcmpi::cupti {

/// Says which of CUPTI's records belong to the recording. CUPTI itself stays on during a pause,
/// so that work which was launched in it and runs on after it is seen too.
class PauseFilter {
 public:
  void add(std::vector<record::HoldChange> changes);

  /// Whether recording was on at any moment of the call. If so, the work that it launched is kept.
  bool keeps(const record::CudaCall& call);

  /// Whether recording was on while the work ran, or when it was launched. Its call comes first.
  [[nodiscard]] bool keeps(Ticks start, Ticks duration, record::Correlation correlation) const;

  [[nodiscard]] bool keeps_launch(record::Correlation correlation) const;

 private:
  /// A stretch of recording, and the calls seen in it. Correlation ids rise with the calls.
  struct Stretch {
    Ticks start;
    Ticks end;
    record::Correlation first_call = UINT32_MAX;
    record::Correlation last_call = 0;
  };

  /// The position of the first stretch that overlaps these times, or else the number of stretches.
  [[nodiscard]] std::size_t find(Ticks start, Ticks duration) const;

  std::deque<Stretch> stretches_{{Ticks{INT64_MIN}, Ticks{INT64_MAX}}};
  /// From the first call of each stretch to its last.
  std::map<record::Correlation, record::Correlation> launches_;
  std::uint64_t holds_ = 0;
  bool paused_once_ = false;
};

}  // namespace tcmpi::cupti
