#include "analyses/analyse.hpp"
#include "cli/commands.hpp"
#include "cli/resource_options.hpp"
#include "cli/table_options.hpp"
#include "files/errands.hpp"
#include "files/merge_run.hpp"
#include "reports/reports.hpp"
#include "team/team.hpp"

namespace tcmpi::cli {

int merge_command(const Words& words) {
  CLI::App app("Aligns and matches RUN/rank-*.h5 into RUN/timeline.h5.", "tcmpi merge");
  app.footer("Under mpirun or srun, all the processes share the work.");
  std::string run;
  app.add_option("RUN", run, "The run's directory")->required();
  ResourceOptions resources(app);
  if (!parse(app, words)) return 0;
  resources.apply(run);
  const auto merge = [&] {
    tables::Report report;
    files::merge_run(run, [&](const auto& timeline) { report = analyses::analyse(timeline); });
    return reports::render_summary(report, run);
  };
  team::work_together({.directory = run,
                       .version = TCMPI_VERSION " " + std::to_string(format_version),
                       .threads = resources.threads(),
                       .most_threads = resources.most_threads(),
                       .lead = [&] { print(resources.run(merge)); },
                       .run_errand = [&](team::Link& link) { files::run_errand(link, run); }});
  return 0;
}

int report_command(const Words& words) {
  CLI::App app("Prints a run's tables, and merges it first where that is needed.", "tcmpi report");
  TableOptions options(app);  // NOLINT(misc-const-correctness): parsing fills it
  Words changes;
  app.add_option("--what-if", changes,
                 "Predict the run time: balanced, instant-network, or kernel:NAME=K for K times "
                 "faster; also range:, copy: and call:. May be repeated")
      ->type_name("CHANGE")
      ->allow_extra_args(false);
  ResourceOptions resources(app);
  if (!parse(app, words)) return 0;
  const analyses::Selection selection = options.selection();
  std::vector<analyses::WhatIf> what_ifs;
  std::ranges::transform(changes, back_inserter(what_ifs), analyses::parse_what_if);
  resources.apply(options.run());
  options.print_tables(resources.run([&] {
    return analyses::analyse(files::open_run(options.run()), selection, what_ifs);
  }),
                       reports::render_text);
  return 0;
}

}  // namespace tcmpi::cli
