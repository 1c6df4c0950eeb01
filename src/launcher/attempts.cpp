#include "launcher/attempts.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <sstream>

#include "base/error.hpp"
#include "store/rank_file.hpp"
#include "store/run_files.hpp"

namespace tcmpi::launcher {
namespace {

namespace fs = std::filesystem;

constexpr const char* rolls_name = ".workers";
constexpr const char* old_rolls_name = ".workers.old";

void move_into(const fs::path& directory, const std::vector<fs::path>& files) {
  for (const fs::path& file : files) {
    fs::create_directories(directory);
    std::error_code error;
    fs::rename(file, directory / file.filename(), error);
    if (error && error != std::errc::no_such_file_or_directory) {
      throw os_error("cannot move " + file.string(), error.value());
    }
  }
}

/// For each rank that has tcmpis at work, their process ids, each with its number of journals.
using Latecomers = std::map<std::int64_t, std::map<std::int64_t, std::int64_t>>;

/// The numbers in a name such as "rank-3.4711-0.journal".
std::vector<std::int64_t> numbers_in(std::string name) {
  std::replace_if(
      name.begin(), name.end(), [](char one) { return one < '0' || one > '9'; }, ' ');
  std::istringstream words(name);
  return {std::istream_iterator<std::int64_t>(words), {}};
}

/// Takes the files of the ranks that are at work out of `files`.
Latecomers find_latecomers(const fs::path& presences, store::RunFiles& files) {
  Latecomers late;
  std::error_code none_at_work;
  for (const fs::directory_entry& entry : fs::directory_iterator(presences, none_at_work)) {
    const auto rank_and_pid = numbers_in(entry.path().filename());
    if (rank_and_pid.size() == 2) late[rank_and_pid[0]][rank_and_pid[1]] = 0;
  }
  std::erase_if(files.rank_files,
                [&](const fs::path& file) { return late.contains(*store::rank_in_name(file)); });
  std::erase_if(files.journals, [&](const fs::path& file) {
    const auto numbers = numbers_in(file.filename());
    if (numbers.size() != 3 || !late.contains(numbers[0])) return false;
    std::int64_t& journals = late[numbers[0]][numbers[1]];
    journals = std::max(journals, std::min(numbers[2], store::most_ranks) + 1);
    return true;
  });
  return late;
}

}  // namespace

Attempts::Attempts(fs::path run, fs::path presences, JobPlace place)
    : run_(std::move(run)), presences_(std::move(presences)), place_(std::move(place)) {}

fs::path Attempts::roll() const { return run_ / rolls_name / std::to_string(place_.size); }

fs::path Attempts::late_notes(std::int64_t rank) const {
  return run_ / rolls_name / "late" / std::to_string(rank);
}

int Attempts::extra_run_count() const {
  int count = 0;
  while (fs::exists(store::extra_run_path(run_, count + 1))) ++count;
  return count;
}

bool Attempts::join() const {
  if (mkdir((roll() / std::to_string(place_.rank)).c_str(), 0777) == 0) return true;
  if (errno != EEXIST && errno != ENOENT) throw os_error("cannot write to " + run_.string());
  return false;
}

void Attempts::begin_next() const {
  store::RunFiles files = store::list_run_files(run_);
  files.rank_files.insert(files.rank_files.end(), files.reserved.begin(), files.reserved.end());
  Latecomers late;
  if (fs::exists(roll())) {
    // A worker's script may run tcmpi twice, and a slower rank still be in the first program.
    late = find_latecomers(presences_, files);
  } else {
    fs::remove_all(presences_);  // of workers that were killed
  }
  const fs::path extra = store::extra_run_path(run_, extra_run_count() + 1);
  if (fs::exists(roll())) fs::create_directories(extra);
  for (const auto* list : {&files.rank_files, &files.journals, &files.timelines}) {
    move_into(extra, *list);
  }
  // In one step, as other workers try to join all the while.
  fs::remove_all(run_ / old_rolls_name);
  if (fs::exists(run_ / rolls_name)) fs::rename(run_ / rolls_name, run_ / old_rolls_name);
  for (const auto& [rank, parents] : late) {
    for (const auto& [pid, journals] : parents) {
      fs::create_directories(late_notes(rank) / fmt::format("{}-{}", pid, journals));
    }
  }
  fs::create_directories(roll());
  fs::remove_all(run_ / old_rolls_name);
}

void Attempts::set_own_files_aside() const {
  const int last = extra_run_count();
  if (last == 0) return;
  // By name, since every worker comes here and the run has a file for each.
  std::vector<fs::path> own;
  if (const fs::path file = store::rank_file_path(run_, place_.rank); fs::exists(file)) {
    own.push_back(file);
  }
  std::error_code none;
  for (const fs::directory_entry& note : fs::directory_iterator(late_notes(place_.rank), none)) {
    const auto pid_and_journals = numbers_in(note.path().filename());
    for (int number = 0; pid_and_journals.size() == 2; ++number) {
      const fs::path journal = store::journal_path(run_, place_.rank, pid_and_journals[0], number);
      if (fs::exists(journal)) {
        own.push_back(journal);
      } else if (number >= pid_and_journals[1]) {
        break;
      }
    }
  }
  const bool has_room =
      !fs::exists(store::rank_file_path(store::extra_run_path(run_, last), place_.rank));
  move_into(store::extra_run_path(run_, has_room ? last : last + 1), own);
}

void Attempts::forget(const fs::path& run) {
  for (const char* name : {rolls_name, old_rolls_name}) fs::remove_all(run / name);
}

}  // namespace tcmpi::launcher
