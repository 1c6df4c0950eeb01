#include <unistd.h>

#include <set>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/resource_options.hpp"
#include "cli/table_options.hpp"
#include "diff/diff.hpp"
#include "files/merge_run.hpp"
#include "reports/reports.hpp"

namespace tcmpi::cli {
namespace {

diff::Profile profile_of(const std::string& path, const analyses::Selection& selection) {
  const timeline::Timeline timeline = files::open_run(path);
  try {
    return diff::take_profile(timeline, selection, path);
  } catch (const Error& error) {  // a selection may fit only one of the runs
    throw Error(path + ": " + error.what(), error.exit_status());
  }
}

void tell_first_failure_of_each_limit(const tables::Table& failures) {
  std::set<std::string> told;
  for (std::size_t row = 0; row < failures.rows.size(); ++row) {
    const auto& limit = failures.get<std::string>(row, "limit");
    if (!told.insert(limit).second) continue;
    tell_user("failed " + limit + ": " + failures.get<std::string>(row, "message"));
  }
}

}  // namespace

int diff_command(const Words& words) {
  CLI::App app("Says what changed from run A to run B, largest first.", "tcmpi diff");
  app.footer(
      "A LIMIT is how much B may be worse: 5%, elapsed=20ms, kernel=10%, kernel:NAME=1ms,\n"
      "and likewise call, copy, nccl and range; efficiency=5% in points; or finding.\n"
      "The exit status is 3 where a limit is broken or cannot be checked.");
  TableOptions options(app);  // NOLINT(misc-const-correctness): parsing fills it
  std::string before;
  std::string after;
  app.remove_option(app.get_option("RUN"));
  app.add_option("A", before, "The run before: its directory, or a timeline file")->required();
  app.add_option("B", after, "The run after")->required();
  const CLI::Option* fail_on =
      app.add_option("--fail-on", "Fail where B is worse by more; may be repeated")
          ->type_name("LIMIT")
          ->take_all();
  ResourceOptions resources(app);
  if (!parse(app, words)) return 0;

  // Merging may take minutes, so all that can be refused is refused first.
  std::vector<diff::Limit> limits;
  for (const std::string& text : fail_on->results()) limits.push_back(diff::parse_limit(text));
  const analyses::Selection selection = options.selection();
  resources.apply(before);
  for (const std::string& path : {before, after}) {
    if (access(path.c_str(), R_OK) != 0) throw os_error("cannot read " + path);
  }
  const tables::Report report = resources.run([&] {
    return diff::compare({profile_of(before, selection), profile_of(after, selection)}, limits);
  });
  options.print_tables(report, reports::render_diff_text);

  if (app.count("--csv") > 0) {
    for (const std::string& note : reports::unmeasured_notes(report)) tell_user(note);
  }
  const tables::Table& failures = report.table("failures");
  if (!options.wants_text()) tell_first_failure_of_each_limit(failures);
  return failures.rows.empty() ? 0 : checks_failed;
}

}  // namespace tcmpi::cli
