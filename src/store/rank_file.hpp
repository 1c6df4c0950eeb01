#pragma once

#include <filesystem>

#include "records/recording.hpp"
#include "store/journal.hpp"

namespace tcmpi::store {

/// The most ranks that a run may have.
constexpr std::int64_t most_ranks = 1 << 20;

/// Writes what a journal holds as a rank file, without holding it all in memory.
void write_rank_file(const std::filesystem::path& path, const RankInfo& info,
                     const JournalReader& journal);

void write_rank_file(const std::filesystem::path& path, const Recording& recording);

RankInfo read_rank_info(const std::filesystem::path& path);

/// What choosing among a run's files takes, and making room for their rows.
struct RankOutline {
  Recording recording;  ///< the attributes and, without MPI, the anchors and NCCL's members
  std::array<std::size_t, record::All::count> rows{};  ///< of the kinds that a run has most of
};

RankOutline read_rank_outline(const std::filesystem::path& path);
RankOutline outline_journal(const JournalReader& journal);

Recording read_rank_file(const std::filesystem::path& path);

Recording read_journal(const JournalReader& journal);

}  // namespace tcmpi::store
