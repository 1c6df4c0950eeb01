#include "launcher/rank_files.hpp"

#include <algorithm>
#include <map>

#include "store/rank_file.hpp"
#include "store/run_files.hpp"

namespace tcmpi::launcher {

void write_rank_files(const std::filesystem::path& run,
                      const std::list<RecordedProcess>& processes) {
  std::vector<const RecordedProcess*> by_claim;
  for (const RecordedProcess& process : processes) by_claim.push_back(&process);
  const auto claim = [](const RecordedProcess* process) {
    return process->started_mpi() ? UINT64_MAX : process->work_records();
  };
  std::stable_sort(by_claim.begin(), by_claim.end(),
                   [&](const auto* a, const auto* b) { return claim(a) > claim(b); });

  std::map<std::int64_t, int> turns;
  for (const RecordedProcess* process : by_claim) {
    const store::JournalWriter& journal = process->journal();
    if (claim(process) > 0 || process == by_claim.front()) {
      const int turn = turns[process->info().rank]++;
      const std::filesystem::path directory = turn == 0 ? run : store::extra_run_path(run, turn);
      std::filesystem::create_directories(directory);
      store::write_rank_file(
          store::rank_file_path(directory, static_cast<Rank>(process->info().rank)),
          process->info(), store::JournalReader(journal.file(), journal.path()));
    }
    std::filesystem::remove(journal.path());
  }
}

}  // namespace tcmpi::launcher
