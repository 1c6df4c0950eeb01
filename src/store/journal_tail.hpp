// Reads a journal's tail: the block that says where the process stood at the last write.
#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "records/rank_info.hpp"
#include "records/state.hpp"
#include "store/planes.hpp"

namespace tcmpi::store {

struct TailBlock {
  std::uint32_t kind;
  std::uint32_t rows;
  std::string payload;

  /// For a block of a table's rows.
  [[nodiscard]] PlaneRows planes() const;
};

/// Throws, naming the file `name`, unless the payload holds so many sound blocks.
std::vector<TailBlock> blocks_in_tail(std::string_view payload, std::uint32_t count,
                                      const std::string& name);

/// A process's state, without its events.
struct Snapshot : record::StateTables {
  RankInfo info;
  std::map<StringId, std::string> strings;
};

/// It reads only the file's end. Nothing where that is no whole tail, as during a write.
std::optional<Snapshot> read_journal_tail(const std::filesystem::path& path);

}  // namespace tcmpi::store
