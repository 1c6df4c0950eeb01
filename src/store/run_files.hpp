// The names of the files in a run's directory.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "base/units.hpp"

namespace tcmpi::store {

namespace fs = std::filesystem;

constexpr const char* timeline_name = "timeline.h5";
/// Where a timeline is kept when one with fewer ranks takes its place.
constexpr const char* previous_timeline_name = "timeline.previous.h5";
constexpr const char* report_name = "report.html";
/// Holds the id of the run that the directory belongs to.
constexpr const char* run_id_name = ".run-id";
/// A link that names the NCCL communicator of the workers that the directory belongs to.
constexpr const char* communicator_name = ".communicator";

fs::path rank_file_path(const fs::path& run, Rank rank);
fs::path journal_path(const fs::path& run, Rank launcher_rank, std::int64_t parent_pid,
                      int process);

/// A hidden name beside `path`, for a file that is still being written.
fs::path unfinished_path(const fs::path& path);

/// A run of its own, for the processes that came `turn`-th to a rank which was taken.
fs::path extra_run_path(const fs::path& run, int turn);

/// The rank in a rank file's name.
std::optional<Rank> rank_in_name(const fs::path& path);

bool is_journal_name(std::string_view name);

/// Whether tcmpi wrote this report.html. The name is too common to go by.
bool is_own_report(const fs::path& path);

/// What tcmpi has put in a directory. Each list is sorted.
struct RunFiles {
  std::vector<fs::path> rank_files;
  std::vector<fs::path> journals;
  std::vector<fs::path> extra_runs;
  std::vector<fs::path> timelines;   ///< and report.html
  std::vector<fs::path> unfinished;  ///< files that a kill caught while they were written
  std::vector<fs::path> reserved;    ///< rank files that are still empty, beside their journals
};

RunFiles list_run_files(const fs::path& run);

}  // namespace tcmpi::store
