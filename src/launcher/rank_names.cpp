#include "launcher/rank_names.hpp"

#include <fcntl.h>

#include "base/error.hpp"
#include "base/job.hpp"
#include "store/rank_file.hpp"
#include "store/run_files.hpp"

namespace tcmpi::launcher {
namespace {

namespace fs = std::filesystem;

constexpr Nanos patience_with_a_small_file = 2 * second;

bool create_if_free(const fs::path& path) {
  if (UniqueFd(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666))) return true;
  if (errno != EEXIST) throw os_error("cannot write " + path.string());
  return false;
}

/// False where another parent has given the directory to another job.
bool claim_for(const fs::path& directory, std::uint64_t communicator) {
  const fs::path link = directory / store::communicator_name;
  const std::string own = std::to_string(communicator);
  return symlink(own.c_str(), link.c_str()) == 0 || errno != EEXIST || read_link(link) == own;
}

/// A task that fails before its workers start leaves a file under its own number.
bool is_of_a_smaller_world(const fs::path& file, const World& world) {
  const Nanos deadline = read_clock() + patience_with_a_small_file;
  std::error_code gone;
  while (fs::is_empty(file, gone) && read_clock() < deadline) usleep(10'000);
  try {
    const RankInfo info = store::read_rank_info(file);
    return info.mpi_thread == 0 && info.world_size < world.size;
  } catch (const Error&) {
    return false;
  }
}

/// Where each of many tasks is a world of its own, they must not all try every name.
int turn_after(int turn) {
  constexpr int common_turns = 64;
  return turn + 1 == common_turns ? common_turns + job_place_from_environment().rank : turn + 1;
}

}  // namespace

fs::path RankNames::directory_of(int turn) const {
  fs::path directory = turn == 0 ? run_ : store::extra_run_path(run_, turn);
  fs::create_directories(directory);
  return directory;
}

void RankNames::move_further(int turn, Rank rank) const {
  int next = turn + 1;
  while (!create_if_free(store::rank_file_path(directory_of(next), rank))) ++next;
  fs::rename(store::rank_file_path(directory_of(turn), rank),
             store::rank_file_path(directory_of(next), rank));
}

fs::path RankNames::reserve(const RecordedProcess& process) {
  const World world = process.world();
  const auto rank = static_cast<Rank>(process.info().rank);
  const bool shares_task = process.is_one_of_several_workers();
  for (int turn = 0;; turn = turn_after(turn)) {
    if (const auto held = worlds_.find(turn); held != worlds_.end() && held->second != world) {
      continue;
    }
    const fs::path directory = directory_of(turn);
    if (shares_task && world.communicator != 0 && !claim_for(directory, world.communicator)) {
      continue;
    }
    worlds_.emplace(turn, world);
    fs::path path = store::rank_file_path(directory, rank);
    if (create_if_free(path)) return path;
    if (!shares_task || !is_of_a_smaller_world(path, world)) continue;
    move_further(turn, rank);
    if (create_if_free(path)) return path;
  }
}

}  // namespace tcmpi::launcher
