#include "launcher/rank_files.hpp"

#include <fcntl.h>

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "store/rank_file.hpp"
#include "store/run_files.hpp"

namespace tcmpi::launcher {
namespace {

namespace fs = std::filesystem;

/// The size of the MPI world that each of the runs holds, as far as this parent has seen.
using WorldSizes = std::map<int, std::int64_t>;

/// Creates the first free name for this rank. Other parents compete for it where each task of a
/// job is an MPI world of its own, and so rank 0.
fs::path reserve_name(const fs::path& run, const RankInfo& info, WorldSizes& world_sizes) {
  for (int turn = 0;; ++turn) {
    if (world_sizes.try_emplace(turn, info.world_size).first->second != info.world_size) continue;
    const fs::path directory = turn == 0 ? run : store::extra_run_path(run, turn);
    fs::create_directories(directory);
    fs::path path = store::rank_file_path(directory, static_cast<Rank>(info.rank));
    if (UniqueFd(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666))) return path;
    if (errno != EEXIST) throw os_error("cannot write " + path.string());
  }
}

}  // namespace

void write_rank_files(const std::filesystem::path& run,
                      const std::list<RecordedProcess>& processes) {
  std::vector<const RecordedProcess*> by_claim;
  for (const RecordedProcess& process : processes) by_claim.push_back(&process);
  const auto claim = [](const RecordedProcess* process) {
    return process->started_mpi() ? UINT64_MAX : process->work_records();
  };
  std::stable_sort(by_claim.begin(), by_claim.end(),
                   [&](const auto* a, const auto* b) { return claim(a) > claim(b); });

  WorldSizes world_sizes;
  for (const RecordedProcess* process : by_claim) {
    if (claim(process) > 0 || process == by_claim.front()) {
      const store::JournalReader journal(process->journal(),
                                         store::JournalReader::Writer::finished);
      const fs::path path = reserve_name(run, process->info(), world_sizes);
      try {
        store::write_rank_file(path, process->info(), journal);
      } catch (const Error&) {
        fs::remove(path);  // the journal stays, and is read in its place
        throw;
      }
    }
    fs::remove(process->journal());
  }
}

}  // namespace tcmpi::launcher
