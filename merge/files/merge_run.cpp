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
    if (path.filename().native().starts_with(".timeline.") &&
        fs::last_write_time(path, ignored) < long_ago) {
      fs::remove(path, ignored);
    }
  }
}

/// An earlier timeline may be the only trace left of a rank, so a fuller one is kept.
void save(const fs::path& run, Timeline& timeline, const std::function<void()>& meanwhile = {}) {
  const fs::path path = run / store::timeline_name;
  const fs::path kept = run / store::previous_timeline_name;
  const std::size_t now = ranks_in(timeline);
  const std::size_t in_current =
      ranks_in(try_reading(read_timeline_header, path).value_or(Timeline()));
  const std::size_t in_kept =
      ranks_in(try_reading(read_timeline_header, kept).value_or(Timeline()));
  const auto keep_fuller = [&] {
    if (in_current > std::max(now, in_kept) && rename(path.c_str(), kept.c_str()) != 0) {
      throw os_error("cannot write " + kept.string());
    }
  };
  if (const std::size_t most = std::max(in_current, in_kept); most > now) {
    timeline.warn(fmt::format("an earlier merge had {}; see `tcmpi report {}`",
                              counted(most, "rank"), shell_word(kept.string())));
  }
  remove_abandoned_timelines(run);
  write_timeline(path, timeline, {meanwhile, keep_fuller});
}

}  // namespace

Timeline merge_run(const fs::path& run, const std::function<void(const Timeline&)>& meanwhile) {
  recover_journals(run);
  if (access(run.c_str(), W_OK) != 0) {  // before the work, which may take minutes
    throw os_error("cannot write " + (run / store::timeline_name).string());
  }
  Timeline timeline = build(run);
  save(run, timeline, [&] {
    if (meanwhile) meanwhile(timeline);
  });
  return timeline;
}

Timeline open_run(const fs::path& run_or_timeline) {
  std::error_code ignored;
  if (!fs::is_directory(run_or_timeline, ignored)) return read_timeline(run_or_timeline);
  const fs::path& run = run_or_timeline;
  const fs::path path = run / store::timeline_name;
  recover_journals(run);
  const store::RunFiles files = store::list_run_files(run);
  if (files.rank_files.empty() && files.journals.empty() && fs::exists(path)) {
    return read_timeline(path);
  }
  if (const auto header = try_reading(read_timeline_header, path);
      header && header->info.inputs == fingerprint(files)) {
    if (auto timeline = try_reading(read_timeline, path)) return std::move(*timeline);
  }
  Timeline timeline = build(run);
  try {
    save(run, timeline);
  } catch (const Error& error) {
    tell_user(std::string(error.what()) + "; reporting all the same");
  }
  return timeline;
}

}  // namespace tcmpi::files
