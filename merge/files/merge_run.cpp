#include "files/merge_run.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <optional>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "files/journal_recovery.hpp"
#include "files/run_loader.hpp"
#include "files/timeline_file.hpp"
#include "store/run_files.hpp"

namespace tcmpi::files {
namespace {

namespace fs = std::filesystem;
using timeline::Timeline;

std::string fingerprint(const store::RunFiles& files) {
  std::uint64_t hash = format_version;  // a newer merge may find more in the same files
  for (const auto* list : {&files.rank_files, &files.journals, &files.extra_runs}) {
    for (const fs::path& path : *list) {
      std::error_code ignored;
      hash = hash_text(path.filename().native(), hash);
      hash = hash_step(hash, fs::file_size(path, ignored));
      hash = hash_step(hash, fs::last_write_time(path, ignored).time_since_epoch().count());
    }
  }
  return fmt::format("{:016x}", hash);
}

std::optional<Timeline> try_reading(Timeline (*read)(const fs::path&), const fs::path& path) {
  try {
    return read(path);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::size_t ranks_in(const Timeline& timeline) {
  const auto& ranks = timeline.rows<timeline::Process>();
  return std::count_if(ranks.begin(), ranks.end(), std::mem_fn(&timeline::Process::present));
}

Timeline build(const fs::path& run) {
  const std::string inputs = fingerprint(store::list_run_files(run));
  Timeline timeline = load_run(run);
  timeline.info.inputs = inputs;
  return timeline;
}

/// Those of merges that were killed outright. One that is under way is written all the time.
void remove_abandoned_timelines(const fs::path& run) {
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(1);
  for (const fs::path& path : store::list_run_files(run).unfinished) {
    std::error_code ignored;
    if (!path.filename().native().starts_with(".rank-") &&
        fs::last_write_time(path, ignored) < long_ago) {
      fs::remove(path, ignored);
    }
  }
}

void write(const fs::path& run, const Timeline& timeline, const MergeHooks& hooks,
           const std::function<void()>& when_ready) {
  const auto meanwhile = [&](store::Hdf5Output& file) {
    if (hooks.meanwhile) hooks.meanwhile(timeline, file);
  };
  write_timeline(run / store::timeline_name, timeline, {meanwhile, when_ready});
  if (hooks.afterwards) hooks.afterwards();
}

bool has_no_recordings(const store::RunFiles& files) {
  return files.rank_files.empty() && files.journals.empty();
}

/// An earlier timeline may be the only trace left of a rank, so a fuller one is kept.
void save(const fs::path& run, Timeline& timeline, const MergeHooks& hooks) {
  const fs::path path = run / store::timeline_name;
  const fs::path kept = run / store::previous_timeline_name;
  const std::size_t now = ranks_in(timeline);
  const std::size_t in_current =
      ranks_in(try_reading(read_timeline_header, path).value_or(Timeline()));
  const std::size_t in_kept =
      ranks_in(try_reading(read_timeline_header, kept).value_or(Timeline()));
  const auto make_way = [&] {
    if (in_current > std::max(now, in_kept) && rename(path.c_str(), kept.c_str()) != 0) {
      throw os_error("cannot write " + kept.string());
    }
    // It tells of other rank files than the new timeline does.
    const fs::path report = run / store::report_name;
    if (store::is_own_report(report) && unlink(report.c_str()) == 0 && !hooks.afterwards) {
      tell_user(
          fmt::format("removed {}, as the rank files have changed; `tcmpi merge {}` makes it anew",
                      report.string(), shell_word(run.string())));
    }
  };
  if (const std::size_t most = std::max(in_current, in_kept); most > now) {
    timeline.warn(fmt::format("an earlier merge had {}; see `tcmpi report {}`",
                              counted(most, "rank"), shell_word(kept.string())));
  }
  remove_abandoned_timelines(run);
  write(run, timeline, hooks, make_way);
}

}  // namespace

Timeline merge_run(const fs::path& run, const MergeHooks& hooks) {
  recover_journals(run);
  if (access(run.c_str(), W_OK) != 0) {  // before the work, which may take minutes
    throw os_error("cannot write " + (run / store::timeline_name).string());
  }
  Timeline timeline = build(run);
  save(run, timeline, hooks);
  return timeline;
}

std::optional<fs::path> find_current_timeline(const fs::path& run_or_timeline) {
  std::error_code ignored;
  if (!fs::is_directory(run_or_timeline, ignored)) return run_or_timeline;
  const fs::path& run = run_or_timeline;
  const fs::path path = run / store::timeline_name;
  recover_journals(run);
  const store::RunFiles files = store::list_run_files(run);
  if (has_no_recordings(files) && fs::exists(path)) return path;
  const auto header = try_reading(read_timeline_header, path);
  return header && header->info.inputs == fingerprint(files) ? std::optional(path) : std::nullopt;
}

void rewrite_timeline(const fs::path& run, const Timeline& timeline, const MergeHooks& hooks) {
  write(run, timeline, hooks, {});
}

Timeline open_run(const fs::path& run_or_timeline, const MergeHooks& hooks) {
  const fs::path& run = run_or_timeline;
  if (const std::optional<fs::path> path = find_current_timeline(run_or_timeline)) {
    if (*path == run_or_timeline || has_no_recordings(store::list_run_files(run))) {
      return read_timeline(*path);
    }
    if (auto timeline = try_reading(read_timeline, *path)) return std::move(*timeline);
  }
  Timeline timeline = build(run);
  try {
    save(run, timeline, hooks);
  } catch (const Error& error) {
    tell_user(std::string(error.what()) + "; reporting all the same");
  }
  return timeline;
}

}  // namespace tcmpi::files
