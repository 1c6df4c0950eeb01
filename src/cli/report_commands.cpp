#include <cstdio>

#include "analyses/analyse.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/values.hpp"
#include "files/merge_run.hpp"
#include "reports/reports.hpp"

namespace tcmpi::cli {
namespace {

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw os_error("cannot write the output");
  }
}

/// A CSV file has no place for what the other formats say beside the table.
void tell_caveats(const tables::Report& report, const tables::Table& table) {
  const tables::Table& run = report.table("run");
  if (!table.why_empty.empty()) tell_user(table.name + " is empty: " + table.why_empty);
  if (run.get<bool>(0, "complete")) return;
  tell_user("the run is incomplete");
  for (const std::string& warning : run.get<tables::TextList>(0, "warnings")) tell_user(warning);
}

}  // namespace

int merge_command(const Words& words) {
  CLI::App app("Aligns and matches RUN/rank-*.h5 into RUN/timeline.h5.", "tcmpi merge");
  std::string run;
  app.add_option("RUN", run, "The run's directory")->required();
  if (!parse(app, words)) return 0;
  print(reports::render_summary(analyses::analyse(files::merge_run(run)), run));
  return 0;
}

int report_command(const Words& words) {
  CLI::App app("Prints a run's tables, and merges it first where that is needed.", "tcmpi report");
  std::string run;
  std::string csv_table;
  unsigned top = 20;
  app.add_option("RUN", run, "The run's directory, or a timeline file")->required();
  CLI::Option* json = app.add_flag("--json")->description("Print all tables as JSON");
  const CLI::Option* csv = app.add_option("--csv", csv_table, "Print one table as CSV")
                               ->type_name("TABLE")
                               ->excludes(json);
  const CLI::Option* from = app.add_option("--from", "Start here, such as 1.5s")->type_name("TIME");
  const CLI::Option* to = app.add_option("--to", "End here")->type_name("TIME");
  const CLI::Option* ranks =
      app.add_option("--ranks", "Only these, such as 0-3,7")->type_name("LIST");
  app.add_option("--top", top, "Rows of each table in text; 0 for all")->capture_default_str();
  if (!parse(app, words)) return 0;

  const analyses::Selection selection{parse_time(*from), parse_time(*to), parse_ranks(*ranks)};
  const tables::Report report = analyses::analyse(files::open_run(run), selection);
  if (!csv->empty()) {
    const tables::Table& table = report.table(csv_table);
    tell_caveats(report, table);
    print(reports::render_csv(table));
  } else {
    print(json->empty() ? reports::render_text(report, top) : reports::render_json(report));
  }
  return 0;
}

}  // namespace tcmpi::cli
