#include "store/run_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "store/rank_file.hpp"

namespace tcmpi::store {
namespace {

std::optional<std::int64_t> number_between(std::string_view name, std::string_view prefix,
                                           std::string_view suffix) {
  if (!name.starts_with(prefix) || !name.ends_with(suffix)) return std::nullopt;
  return parse_integer(name.substr(prefix.size(), name.size() - prefix.size() - suffix.size()));
}

/// mpirun often kills a tcmpi that has taken its file's name and is writing under another.
void set_reserved_names_apart(RunFiles& files) {
  std::set<std::string> awaited;
  for (const fs::path& journal : files.journals) {
    const std::string name = journal.filename();
    awaited.insert(name.substr(0, name.find('.')) + ".h5");
  }
  std::erase_if(files.rank_files, [&](const fs::path& file) {
    std::error_code gone;
    if (!awaited.contains(file.filename()) || fs::file_size(file, gone) != 0) return false;
    files.reserved.push_back(file);
    return true;
  });
}

}  // namespace

fs::path rank_file_path(const fs::path& run, Rank rank) {
  return run / fmt::format("rank-{}.h5", rank);
}

fs::path journal_path(const fs::path& run, Rank launcher_rank, std::int64_t parent_pid,
                      int process) {
  return run / fmt::format("rank-{}.{}-{}.journal", launcher_rank, parent_pid, process);
}

fs::path unfinished_path(const fs::path& path) {
  return path.parent_path() /
         fmt::format(".{}.{:08x}.part", path.filename().string(), std::random_device()());
}

fs::path extra_run_path(const fs::path& run, int turn) {
  return run / fmt::format("extra-{}", turn);
}

std::optional<Rank> rank_in_name(const fs::path& path) {
  const auto number = number_between(path.filename().native(), "rank-", ".h5");
  if (!number || *number < 0 || *number >= most_ranks) return std::nullopt;
  return static_cast<Rank>(*number);
}

bool is_journal_name(std::string_view name) {
  return name.starts_with("rank-") && name.ends_with(".journal");
}

bool is_own_report(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return false;
  std::string start(256, '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return start.find(R"(<meta name="generator" content="tcmpi">)") != std::string::npos;
}

RunFiles list_run_files(const fs::path& run) {
  RunFiles files;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(run, error)) {
    const std::string name = entry.path().filename();
    if (rank_in_name(name)) {
      files.rank_files.push_back(entry.path());
    } else if (is_journal_name(name)) {
      files.journals.push_back(entry.path());
    } else if (number_between(name, "extra-", "")) {
      files.extra_runs.push_back(entry.path());
    } else if (name == timeline_name || name == previous_timeline_name ||
               (name == report_name && is_own_report(entry.path()))) {
      files.timelines.push_back(entry.path());
    } else if ((name.starts_with(".rank-") || name.starts_with(".timeline.") ||
                name.starts_with(".report.html.")) &&
               name.ends_with(".part")) {
      files.unfinished.push_back(entry.path());
    }
  }
  if (error) throw os_error("cannot read " + run.string(), error.value());
  for (auto* list : {&files.rank_files, &files.journals, &files.extra_runs, &files.timelines}) {
    std::sort(list->begin(), list->end());
  }
  set_reserved_names_apart(files);
  return files;
}

}  // namespace tcmpi::store
