#include "files/run_loader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "checks/recording_check.hpp"
#include "files/job_identity.hpp"
#include "store/rank_file.hpp"
#include "store/run_files.hpp"
#include "store/scratch_links.hpp"

namespace tcmpi::files {
namespace {

namespace fs = std::filesystem;

// A live parent writes several times a second; the rest allows for file servers' clocks and caches.
constexpr auto silence_of_the_dead = std::chrono::minutes(5);

struct Found {
  fs::path path;
  Recording recording;
};

bool writer_is_dead(const fs::path& journal, const RankInfo& info) {
  if (info.host == host_name()) {
    return kill(static_cast<pid_t>(info.parent_pid), 0) != 0 && errno == ESRCH;
  }
  return fs::file_time_type::clock::now() - fs::last_write_time(journal) > silence_of_the_dead;
}

/// Says what it had to leave out of the recording, if anything.
std::optional<std::string> check(const fs::path& path, Recording& recording) {
  auto damage = checks::screen(path, recording);
  if (store::rank_in_name(path).value_or(recording.info.rank) != recording.info.rank) {
    throw Error(fmt::format("{} holds rank {}", path.string(), recording.info.rank));
  }
  return damage;
}

Recording read_any(const fs::path& path, std::vector<std::string>& problems) {
  if (store::rank_in_name(path)) return store::read_rank_file(path);
  const store::JournalReader journal(path);
  if (journal.damage()) problems.push_back(*journal.damage());
  return store::read_journal(journal);
}

/// The run that the directory was made for if it has files here, or else the one that has most.
std::string choose_run_id(const fs::path& run, const std::vector<Found>& found) {
  std::map<std::string, int> files;
  for (const Found& file : found) ++files[file.recording.info.run_id];
  std::string chosen = read_small_file(run / store::run_id_name);
  if (files.contains(chosen)) return chosen;
  for (const Found& file : found) {
    if (files[file.recording.info.run_id] > files[chosen]) chosen = file.recording.info.run_id;
  }
  return chosen;
}

/// None where a process of the run has started MPI, which says who belongs to the job.
std::optional<JobIdentity> choose_job(const std::string& run_id, const std::vector<Found>& found) {
  std::optional<JobIdentity> chosen;
  for (const Found& file : found) {
    if (file.recording.info.run_id != run_id) continue;
    if (file.recording.info.mpi_thread != 0) return std::nullopt;
    const JobIdentity job(file.recording);
    if (!chosen || chosen->yields_to(job)) chosen = job;
  }
  return chosen;
}

void name_missing_ranks(const fs::path& directory, assembly::Run& run) {
  std::int64_t size = 0;
  for (const Recording& recording : run.recordings) {
    size = std::max(size, recording.info.world_size);
  }
  const auto chosen =
      parse_number_list(run.recordings.front().info.chosen_ranks, store::most_ranks);
  std::vector<int> missing;
  auto next = run.recordings.begin();
  for (int rank = 0; rank < size; ++rank) {
    if (next != run.recordings.end() && next->info.rank == rank) {
      ++next;
    } else if (chosen && !std::binary_search(chosen->begin(), chosen->end(), rank)) {
      run.left_out.push_back(rank);
    } else {
      missing.push_back(rank);
    }
  }
  if (!run.left_out.empty()) {
    run.problems.push_back(fmt::format("--ranks left out {}; reporting on {} of {} ranks",
                                       name_ranks(run.left_out), run.recordings.size(), size));
  }
  if (missing.empty()) return;
  run.problems.push_back(fmt::format("{} no usable file ({}{}); reporting on {} of {} ranks",
                                     name_ranks(missing) + (missing.size() == 1 ? " has" : " have"),
                                     store::rank_file_path(directory, missing.front()).string(),
                                     missing.size() == 1 ? "" : ", ...", run.recordings.size(),
                                     size));
}

}  // namespace

void recover_journals(const fs::path& run) {
  for (const fs::path& path : store::list_run_files(run).journals) {
    try {
      const store::JournalReader journal(path);
      const RankInfo& info = journal.info();
      const fs::path target = store::rank_file_path(run, static_cast<Rank>(info.rank));
      // One that never started MPI may be a helper, which must not take the rank's file.
      if (info.mpi_thread == 0 || !writer_is_dead(path, info)) continue;
      if (journal.damage()) continue;  // it stays, so that every report says so
      if (fs::exists(target) && !fs::is_empty(target)) continue;  // an empty one was only reserved
      store::write_rank_file(target, info, journal);
      fs::remove(path);
    } catch (const std::exception&) {
      continue;  // load_run reads it where it lies, or says what is wrong with it
    }
  }
}

assembly::Run load_run(const fs::path& directory) {
  store::RunFiles files = store::list_run_files(directory);
  files.rank_files.insert(files.rank_files.end(), files.journals.begin(), files.journals.end());
  assembly::Run run;
  if (const auto left = store::describe_scratch_links(directory)) run.problems.push_back(*left);
  std::vector<Found> found;
  for (const fs::path& path : files.rank_files) {
    try {
      Recording recording = read_any(path, run.problems);
      if (const auto damage = check(path, recording)) run.problems.push_back(*damage);
      found.push_back({path, std::move(recording)});
    } catch (const Error& error) {
      run.problems.emplace_back(error.what());
    }
  }
  if (found.empty()) {
    throw Error(run.problems.empty() ? directory.string() + " holds no rank files of tcmpi"
                                     : "no rank file is usable: " + run.problems.front());
  }

  const std::string run_id = choose_run_id(directory, found);
  const std::optional<JobIdentity> job = choose_job(run_id, found);
  const auto claim = [](const Found& file) {
    return std::tuple(
        file.recording.info.rank, file.recording.info.mpi_thread == 0,
        file.recording.info.mpi_thread == 0 && file.recording.rows<record::NcclMember>().empty(),
        -std::ssize(file.recording.rows<record::Kernel>()));
  };
  std::stable_sort(found.begin(), found.end(),
                   [&](const Found& a, const Found& b) { return claim(a) < claim(b); });
  for (Found& file : found) {
    const RankInfo& info = file.recording.info;
    if (info.run_id != run_id) {
      run.problems.push_back(file.path.string() + " is from another run, and is left out");
    } else if (job && job->excludes(JobIdentity(file.recording))) {
      run.remarks.push_back(file.path.string() + " is of another job or attempt, and is left out");
    } else if (!run.recordings.empty() && run.recordings.back().info.rank == info.rank) {
      run.remarks.push_back(fmt::format("{} is a further recording of rank {}, and is left out",
                                        file.path.string(), info.rank));
    } else {
      run.recordings.push_back(std::move(file.recording));
    }
  }
  name_missing_ranks(directory, run);
  if (!files.extra_runs.empty()) {
    run.remarks.push_back(fmt::format("further processes went into {}; see `tcmpi report {}`",
                                      counted(files.extra_runs.size(), "extra run"),
                                      shell_word(files.extra_runs.front().string())));
  }
  return run;
}

}  // namespace tcmpi::files
