// How the program pauses and resumes its own recording. For a process that has a recorder.
#pragma once

#include <vector>

#include "collectors/core/recorder.hpp"

namespace tcmpi::collector {

/// For MPI_Pcontrol, cudaProfilerStart and cudaProfilerStop.
void set_paused_by_program(ThreadRecorder& recorder, bool paused) noexcept;

/// Recording goes on while any range with the name of --capture-range is open.
void enter_capture_range(ThreadRecorder& recorder) noexcept;
void leave_capture_range(ThreadRecorder& recorder) noexcept;

/// For a collector whose records come late, and which must then know whether they lie in a pause.
/// There may be one in a process.
class HoldWatcher {
 public:
  /// The first changes are those that lead to the present holds.
  HoldWatcher();

  /// The changes since the last call, by the program and by the parent.
  std::vector<record::HoldChange> take_changes();

 private:
  bool delayed_ = false;
  bool closed_ = false;
};

}  // namespace tcmpi::collector
