// A journal holds a process's records while it runs. It is a row of checksummed blocks that is only
// appended to, so whatever was written before a kill can be read; HDF5 gives no such promise.
#pragma once

#include <filesystem>
#include <functional>

#include "base/posix.hpp"
#include "records/batch.hpp"
#include "records/rank_info.hpp"
#include "records/strings.hpp"
#include "store/planes.hpp"

namespace tcmpi::store {

class JournalWriter {
 public:
  explicit JournalWriter(std::filesystem::path path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }

  void append(const record::Batch& batch);

  /// The last one in a journal holds.
  void append(const RankInfo& info);

  /// Puts these in place of all that it holds, so that a kill leaves either the old or the new.
  void replace(const RankInfo& info, const record::Batch& batch);

  /// Gives up the descriptor until the next append, since a script may run thousands of programs.
  void rest() { file_ = {}; }

 private:
  void write_out();

  std::filesystem::path path_;
  UniqueFd file_;
  off_t size_ = 0;
  std::string buffer_;
  std::vector<PlaneCoder> coders_;
};

/// Reads a journal up to its first block that is not whole.
class JournalReader {
 public:
  enum class Writer : bool { may_have_died, finished };

  /// Throws where the file is not a journal of this version or an earlier one. The rows of a writer
  /// that has finished are not read twice just to find where they stop being whole.
  explicit JournalReader(const std::filesystem::path& path, Writer writer = Writer::may_have_died);

  [[nodiscard]] const RankInfo& info() const { return info_; }
  [[nodiscard]] const Strings& strings() const { return strings_; }
  [[nodiscard]] std::size_t row_count(std::size_t kind) const { return extents_[kind].rows; }

  /// Hands over the rows of one kind of record::All, a block at a time.
  void read_planes(std::size_t kind, const std::function<void(const PlaneRows&)>& take) const;

 private:
  /// Where one kind's blocks lie among the others. A list of them would grow with the run.
  struct Extent {
    off_t first = 0;
    off_t last = -1;
    std::size_t rows = 0;
  };

  UniqueFd file_;
  std::string name_;
  std::int64_t version_ = 0;
  RankInfo info_;
  Strings strings_;
  std::array<Extent, record::All::count> extents_{};
};

}  // namespace tcmpi::store
