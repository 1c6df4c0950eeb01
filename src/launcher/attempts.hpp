#pragma once

#include <filesystem>

#include "base/job.hpp"

namespace tcmpi::launcher {

/// Keeps the attempts of a job apart where each worker has its own tcmpi. Nodes do not agree on
/// torchrun's count of restarts, so an attempt is new when a rank comes again or the size changes.
class Attempts {
 public:
  /// `presences` has an entry `RANK-PID` for each tcmpi that is at work.
  Attempts(std::filesystem::path run, std::filesystem::path presences, JobPlace place);

  /// Adds this worker to the current attempt. False where it does not belong there.
  [[nodiscard]] bool join() const;

  /// Moves the current attempt into an extra run. The caller holds the directory's lock.
  void begin_next() const;

  /// Moves what this rank wrote too late for begin_next.
  void set_own_files_aside() const;

  static void forget(const std::filesystem::path& run);

 private:
  [[nodiscard]] std::filesystem::path roll() const;
  /// Has an entry `PID-JOURNALS` for each tcmpi of the rank whose files begin_next left in place.
  [[nodiscard]] std::filesystem::path late_notes(std::int64_t rank) const;
  [[nodiscard]] int extra_run_count() const;

  std::filesystem::path run_;
  std::filesystem::path presences_;
  JobPlace place_;
};

}  // namespace tcmpi::launcher
