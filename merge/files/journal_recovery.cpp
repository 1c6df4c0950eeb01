#include "files/journal_recovery.hpp"

#include <chrono>
#include <csignal>
#include <map>

#include "parallel/tasks.hpp"
#include "store/rank_file.hpp"
#include "store/run_files.hpp"

namespace tcmpi::files {
namespace {

namespace fs = std::filesystem;

// A live parent writes several times a second; the rest allows for file servers' clocks and caches.
constexpr auto silence_of_the_dead = std::chrono::minutes(5);

bool writer_is_dead(const fs::path& journal, const RankInfo& info) {
  if (info.host == host_name()) {
    return kill(static_cast<pid_t>(info.parent_pid), 0) != 0 && errno == ESRCH;
  }
  return fs::file_time_type::clock::now() - fs::last_write_time(journal) > silence_of_the_dead;
}

// What fails here is read where it lies, and the loader says what is wrong with it.

std::optional<Rank> rank_of_orphan(const fs::path& path) try {
  const RankInfo info = store::JournalReader(path).info();
  // One that never started MPI may be a helper, which must not take the rank's file.
  if (info.mpi_thread == 0 || !writer_is_dead(path, info)) return std::nullopt;
  if (info.rank < 0 || info.rank >= store::most_ranks) return std::nullopt;
  return static_cast<Rank>(info.rank);
} catch (const std::exception&) {
  return std::nullopt;
}

void convert(const fs::path& path, const fs::path& target) try {
  if (fs::exists(target) && !fs::is_empty(target)) return;  // an empty one was only reserved
  const store::JournalReader journal(path);
  if (journal.damage()) return;  // it stays, so that every report says so
  store::write_rank_file(target, journal.info(), journal);
  fs::remove(path);
} catch (const std::exception&) {
  return;
}

}  // namespace

void recover_journals(const fs::path& run) {
  const std::vector<fs::path> journals = store::list_run_files(run).journals;
  parallel::announce("recovering journals");
  std::vector<std::optional<Rank>> ranks(journals.size());
  parallel::for_each(journals.size(),
                     [&](std::size_t index) { ranks[index] = rank_of_orphan(journals[index]); });
  std::map<Rank, std::vector<fs::path>> by_rank;
  for (std::size_t index = 0; index < journals.size(); ++index) {
    if (const auto rank = ranks[index]) by_rank[*rank].push_back(journals[index]);
  }
  const std::vector<std::pair<Rank, std::vector<fs::path>>> orphans(by_rank.begin(), by_rank.end());
  parallel::for_each(orphans.size(), [&](std::size_t index) {
    const auto& [rank, paths] = orphans[index];
    for (const fs::path& path : paths) convert(path, store::rank_file_path(run, rank));
  });
}

}  // namespace tcmpi::files
