#include "files/run_survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "checks/recording_check.hpp"
#include "files/job_identity.hpp"
#include "parallel/tasks.hpp"
#include "store/rank_file.hpp"
#include "store/run_files.hpp"
#include "store/scratch_links.hpp"

namespace tcmpi::files {
namespace {

namespace fs = std::filesystem;

struct Found {
  fs::path path;
  std::string run_id;
  std::int64_t rank;
  bool has_mpi;
  bool has_nccl;
  JobIdentity job;
  assembly::Assembler::RowCounts rows;

  /// Among the files of one rank, the least is the best.
  [[nodiscard]] auto claim() const {
    const std::size_t kernels = rows[record::All::index_of<record::Kernel>()];
    return std::tuple(rank, !has_mpi, !has_mpi && !has_nccl, ~kernels);
  }
};

Found look_into(const fs::path& path) {
  const std::optional<Rank> named = store::rank_in_name(path);
  const store::RankOutline outline =
      named ? store::read_rank_outline(path) : store::outline_journal(store::JournalReader(path));
  const RankInfo& info = outline.recording.info;
  checks::check_rank(path, info);
  if (named.value_or(info.rank) != info.rank) {
    throw Error(fmt::format("{} holds rank {}", path.string(), info.rank));
  }
  return {path,
          info.run_id,
          info.rank,
          info.mpi_thread != 0,
          !outline.recording.rows<record::NcclMember>().empty(),
          JobIdentity(outline.recording),
          outline.rows};
}

std::vector<Found> look_into_all(const std::vector<fs::path>& paths,
                                 std::vector<std::string>& problems) {
  std::vector<Found> found;
  const auto look = [&](std::size_t index) -> parallel::Delivery {
    try {
      return [&, file = look_into(paths[index])] { found.push_back(file); };
    } catch (const Error& error) {
      return [&, problem = std::string(error.what())] { problems.push_back(problem); };
    }
  };
  parallel::in_order({.tasks = paths.size(), .run = look, .label = "listing ranks"});
  return found;
}

/// The run that the directory was made for if it has files here, or else the one that has most.
std::string choose_run_id(const fs::path& run, const std::vector<Found>& found) {
  std::map<std::string, int> files;
  for (const Found& file : found) ++files[file.run_id];
  std::string chosen = read_small_file(run / store::run_id_name);
  if (files.contains(chosen)) return chosen;
  for (const Found& file : found) {
    if (files[file.run_id] > files[chosen]) chosen = file.run_id;
  }
  return chosen;
}

/// None where a process of the run has started MPI, which says who belongs to the job.
std::optional<JobIdentity> choose_job(const std::string& run_id, const std::vector<Found>& found) {
  std::optional<JobIdentity> chosen;
  for (const Found& file : found) {
    if (file.run_id != run_id) continue;
    if (file.has_mpi) return std::nullopt;
    if (!chosen || chosen->yields_to(file.job)) chosen = file.job;
  }
  return chosen;
}

}  // namespace

RunSurvey survey_run(const fs::path& run) {
  store::RunFiles files = store::list_run_files(run);
  files.rank_files.insert(files.rank_files.end(), files.journals.begin(), files.journals.end());
  RunSurvey survey;
  if (const auto left = store::describe_scratch_links(run)) survey.problems.push_back(*left);
  std::vector<Found> found = look_into_all(files.rank_files, survey.problems);
  const std::string run_id = choose_run_id(run, found);
  const std::optional<JobIdentity> job = choose_job(run_id, found);
  std::ranges::stable_sort(found, {}, &Found::claim);
  for (const Found& file : found) {
    const std::string name = file.path.string();
    if (file.run_id != run_id) {
      survey.problems.push_back(name + " is from another run, and is left out");
    } else if (job && job->excludes(file.job)) {
      survey.remarks.push_back(name + " is of another job or attempt, and is left out");
    } else if (!survey.ranks.empty() && survey.ranks.back().rank == file.rank) {
      survey.ranks.back().files.push_back(file.path);
    } else {
      survey.ranks.push_back({file.rank, {file.path}});
      std::ranges::transform(survey.rows, file.rows, survey.rows.begin(), std::plus());
    }
  }
  if (!files.extra_runs.empty()) {
    survey.remarks.push_back(fmt::format("further processes went into {}; see `tcmpi report {}`",
                                         counted(files.extra_runs.size(), "extra run"),
                                         shell_word(files.extra_runs.front().string())));
  }
  return survey;
}

}  // namespace tcmpi::files
