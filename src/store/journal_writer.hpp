#pragma once

#include <filesystem>
#include <optional>

#include "base/posix.hpp"
#include "records/batch.hpp"
#include "records/rank_info.hpp"
#include "store/planes.hpp"

namespace tcmpi::store {

/// What holds only until the next append, and so stands at a journal's end and is overwritten.
struct JournalTail {
  record::Batch unfinished;  ///< the calls and folds in progress, as if the process had ended
  record::Batch state;       ///< its strings are its own, numbered from 1
};

/// Each write throws where the disk does not take it, and leaves the journal as it was.
class JournalWriter {
 public:
  /// The first write makes the file.
  explicit JournalWriter(std::filesystem::path path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::uint64_t size() const { return end_; }

  void append(const record::Batch& batch);

  /// The last one in a journal holds.
  void append(const RankInfo& info);

  /// Puts these in place of all that it holds, so that a kill leaves either the old or the new.
  void replace(const RankInfo& info, const record::Batch& batch);

  /// Every later write ends with this.
  std::optional<JournalTail>& tail() { return tail_; }

  /// Writes the tail alone.
  void flush() { append(record::Batch{}); }

  /// Gives up the descriptor until the next append, since a script may run thousands of programs.
  void rest() { file_ = {}; }

 private:
  void write_out(std::string& blocks, std::vector<PlaneCoder> coders);
  void put_tail(std::string& out, std::vector<PlaneCoder> coders) const;
  /// 0, or the cause of the failure.
  int write_after_blocks(std::string_view bytes);

  std::filesystem::path path_;
  UniqueFd file_;
  bool made_ = false;
  off_t size_ = 0;  ///< without the tail
  off_t end_ = 0;
  std::string buffer_;
  std::vector<PlaneCoder> coders_;
  StringId highest_string_ = 0;
  RankInfo info_;
  std::optional<JournalTail> tail_;
};

}  // namespace tcmpi::store
