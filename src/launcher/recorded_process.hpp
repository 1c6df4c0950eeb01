#pragma once

#include <optional>

#include "base/clock.hpp"
#include "ring/mapping.hpp"
#include "ring/reader.hpp"
#include "store/journal.hpp"

namespace tcmpi::launcher {

/// The ticks and this process's clocks, now.
record::Anchor take_anchor(TickSource ticks);

/// A process that has registered a ring, and the journal that the ring is drained into.
class RecordedProcess {
 public:
  /// `info` is what is known of any process of this job; `launched` precedes all its records.
  RecordedProcess(pid_t pid, ring::Mapping ring, const std::filesystem::path& journal,
                  RankInfo info, TickSource ticks, record::Anchor launched);

  [[nodiscard]] const RankInfo& info() const { return info_; }
  [[nodiscard]] const std::filesystem::path& journal() const { return journal_.path(); }
  [[nodiscard]] bool started_mpi() const { return info_.mpi_thread != 0; }
  [[nodiscard]] bool finished_mpi() const { return finished_mpi_; }

  /// Kernels, copies and ranges: what a helper that only looked at CUDA or MPI does not have.
  [[nodiscard]] std::uint64_t work_records() const { return work_records_; }

  /// Drains the ring, for the last time if the process has gone.
  void drain();

  /// Drains for the last time, and notes how the program ended.
  void finish(int wait_status);

 private:
  void read_ring();
  void close_ring();
  void write(const record::Batch& batch);
  void write_anchor(record::Anchor anchor);
  void write_info();
  void look_at(const record::Batch& batch);

  pid_t pid_;
  ring::Mapping ring_;
  std::optional<ring::Reader> reader_;
  store::JournalWriter journal_;
  RankInfo info_;
  RankInfo written_info_;
  TickSource ticks_;
  Nanos clock_shift_;  ///< from this process's time namespace to the program's
  Ticks journalled_until_{};
  Nanos last_anchor_ = 0;
  std::uint64_t work_records_ = 0;
  bool finished_mpi_ = false;
  std::int64_t lost_to_disk_ = 0;
  Ticks first_loss_to_disk_{};
};

}  // namespace tcmpi::launcher
