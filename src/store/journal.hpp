// A journal holds a process's records while it runs. It is a row of checksummed blocks that is only
// appended to, so whatever was written before a kill can be read; HDF5 gives no such promise.
#pragma once

#include <filesystem>
#include <functional>

#include "base/posix.hpp"
#include "records/batch.hpp"
#include "records/rank_info.hpp"
#include "records/strings.hpp"
#include "store/journal_tail.hpp"
#include "store/journal_writer.hpp"
#include "store/planes.hpp"

namespace tcmpi::store {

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

  /// For a file that goes on after its last whole block: a sentence that says so.
  [[nodiscard]] const std::optional<std::string>& damage() const { return damage_; }

  /// Hands over the rows of one kind of record::All, a block at a time.
  void read_planes(std::size_t kind, const std::function<void(const PlaneRows&)>& take) const;

 private:
  /// Where one kind's blocks lie among the others. A list of them would grow with the run.
  struct Extent {
    off_t first = 0;
    off_t last = -1;
    std::size_t rows = 0;
  };

  void read_description(std::uint32_t kind, std::uint32_t rows, std::string_view bytes);
  void read_tail(std::string_view payload, std::uint32_t blocks);
  void require_room_for_rows(std::size_t file_size) const;

  UniqueFd file_;
  std::string name_;
  std::int64_t version_ = 0;
  RankInfo info_;
  Strings strings_;
  std::size_t defined_strings_ = 0;
  std::optional<std::string> damage_;
  std::array<Extent, record::All::count> extents_{};
  std::vector<TailBlock> tail_;  ///< kept here, since a live writer overwrites it
};

}  // namespace tcmpi::store
