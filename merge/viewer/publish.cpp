#include "viewer/publish.hpp"

#include <unistd.h>

#include "analyses/analyse.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "files/merge_run.hpp"
#include "files/timeline_file.hpp"
#include "store/run_files.hpp"
#include "viewer/report_file.hpp"

namespace tcmpi::viewer {
namespace {

namespace fs = std::filesystem;
using timeline::Timeline;

class Publisher {
 public:
  explicit Publisher(fs::path run) : run_(std::move(run)) {}

  void derive(const Timeline& timeline, store::Hdf5Output& file) {
    const analyses::Analysis analysis(timeline, {}, {});
    report = analyses::tabulate(analysis);
    derived_ = write_derived(analysis, *report, file);
  }

  /// The timeline is written by now, so the tables are worth giving whatever happens here.
  void write_page() {
    is_written = true;
    try {
      write_report(run_, derived_);
    } catch (const Error& error) {
      tell_user(error.what());
    }
  }

  files::MergeHooks hooks() {
    return {[this](const Timeline& timeline, store::Hdf5Output& file) { derive(timeline, file); },
            [this] { write_page(); }};
  }

  std::optional<tables::Report> report;
  bool is_written = false;

 private:
  fs::path run_;
  Derived derived_;
};

/// A timeline that is all that is left of a run is not written to.
bool may_rewrite_timeline(const fs::path& run) {
  std::error_code ignored;
  return fs::is_directory(run, ignored) && access(run.c_str(), W_OK) == 0 &&
         !store::list_run_files(run).rank_files.empty();
}

DerivedFile derive_in_scratch(const Timeline& timeline, const fs::path& scratch) {
  std::string directory = scratch / "tcmpi-view-XXXXXX";
  if (mkdtemp(directory.data()) == nullptr) throw os_error("cannot write to " + scratch.string());
  const fs::path path = fs::path(directory) / "derived.h5";
  const auto remove = [](const std::string* name) {
    std::error_code ignored;
    fs::remove_all(*name, ignored);
  };
  const std::unique_ptr<const std::string, decltype(remove)> removal(&directory, remove);
  store::Hdf5Output file(path, files::timeline_format);
  Publisher({}).derive(timeline, file);
  file.commit();
  std::optional<DerivedFile> derived = DerivedFile::open(path);
  if (!derived) throw Error("cannot read " + path.string());
  return std::move(*derived);
}

}  // namespace

tables::Report merge_and_publish(const fs::path& run) {
  Publisher publisher(run);
  files::merge_run(run, publisher.hooks());
  return std::move(publisher.report).value_or(tables::Report());
}

tables::Report report_on_whole(const fs::path& run_or_timeline) {
  Publisher publisher(run_or_timeline);
  const Timeline timeline = files::open_run(run_or_timeline, publisher.hooks());
  return publisher.report ? std::move(*publisher.report) : analyses::analyse(timeline);
}

DerivedFile open_for_viewing(const fs::path& run_or_timeline, const fs::path& scratch) {
  if (const std::optional<fs::path> path = files::find_current_timeline(run_or_timeline)) {
    if (auto stored = DerivedFile::open(*path)) return std::move(*stored);
  }
  Publisher publisher(run_or_timeline);
  const Timeline timeline = files::open_run(run_or_timeline, publisher.hooks());
  if (!publisher.report && may_rewrite_timeline(run_or_timeline)) {
    try {
      files::rewrite_timeline(run_or_timeline, timeline, publisher.hooks());
    } catch (const Error& error) {
      tell_user(std::string(error.what()) + "; trying " + scratch.string());
    }
  }
  if (publisher.is_written) {
    if (auto stored = DerivedFile::open(run_or_timeline / store::timeline_name)) {
      return std::move(*stored);
    }
  }
  return derive_in_scratch(timeline, scratch);
}

}  // namespace tcmpi::viewer
