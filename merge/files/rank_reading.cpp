#include "files/rank_reading.hpp"

#include "base/error.hpp"
#include "checks/recording_check.hpp"
#include "store/rank_file.hpp"
#include "store/run_files.hpp"

namespace tcmpi::files {

RankReading read_rank(const std::filesystem::path& path, std::int64_t rank) {
  Recording recording;
  std::optional<std::string> damage;
  if (store::rank_in_name(path)) {
    recording = store::read_rank_file(path);
  } else {
    const store::JournalReader journal(path);
    damage = journal.damage();
    recording = store::read_journal(journal);
  }
  if (recording.info.rank != rank) throw Error(path.string() + " changed while it was read");
  if (const auto impossible = checks::screen(path, recording)) {
    damage = damage ? *damage + "; " + *impossible : *impossible;
  }
  return {assembly::digest(std::move(recording)), std::move(damage)};
}

}  // namespace tcmpi::files
