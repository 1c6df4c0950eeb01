#pragma once

#include <memory>

#include "store/journal.hpp"
#include "summary/summary.hpp"

namespace tcmpi::launcher {

/// Where a process's records go: into its journal as they are, or into totals that replace the
/// journal's content from time to time. A disk that fails loses records, and nothing more.
class ProcessJournal {
 public:
  ProcessJournal(const std::filesystem::path& path, std::unique_ptr<summary::Summary> summary)
      : journal_(path), summary_(std::move(summary)) {}

  [[nodiscard]] const std::filesystem::path& path() const { return journal_.path(); }
  [[nodiscard]] std::uint64_t size() const { return journal_.size(); }
  [[nodiscard]] bool summarises() const { return summary_ != nullptr; }

  /// The records that were lost to the disk.
  [[nodiscard]] std::int64_t lost() const { return lost_; }

  void write(const record::Batch& batch);
  void write(const RankInfo& info);

  /// Both go out with the next write. Totals take in the unfinished calls only as they are saved.
  void set_state(record::Batch state);
  void set_unfinished(record::Batch unfinished);

  /// Writes the state, unless some other write has.
  void write_state();

  /// Only where it summarises. `now` is in the process's own ticks and clocks.
  void write_totals(const RankInfo& info, const record::Anchor& now, bool ended);

  /// Gives up its descriptor and memory, since a script may run thousands of programs.
  void rest();

 private:
  void complain(const std::exception& error);

  store::JournalWriter journal_;
  std::unique_ptr<summary::Summary> summary_;
  RankInfo written_info_;
  record::Batch unsummarised_;
  bool state_is_written_ = true;
  std::int64_t lost_ = 0;
  bool complained_ = false;
};

}  // namespace tcmpi::launcher
