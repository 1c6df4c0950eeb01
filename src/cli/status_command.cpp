#include "cli/commands.hpp"
#include "cli/table_options.hpp"
#include "cli/values.hpp"
#include "reports/reports.hpp"
#include "reports/status_text.hpp"
#include "status/status.hpp"

namespace tcmpi::cli {

int status_command(const Words& words) {
  CLI::App app("Says where each rank of a running, hung or dead job is, and who holds it up.",
               "tcmpi status");
  std::string run;
  bool json = false;
  unsigned top = 20;
  app.add_option("RUN", run, "The run's directory")->required();
  app.add_flag("--json", json, "Print all tables as JSON");
  const CLI::Option* after =
      app.add_option("--after", "Count a wait once it has lasted this long; by default 2s")
          ->type_name("TIME");
  app.add_option("--top", top, "Findings and groups in text; 0 for all")->capture_default_str();
  if (!parse(app, words)) return 0;
  const Nanos patience = parse_time(*after).value_or(status::default_patience);
  if (patience < status::least_patience) throw Error("--after must be at least 0.5s", Error::usage);
  const tables::Report report = status::examine(status::read_job(run), patience);
  print(json ? reports::render_json(report) : reports::render_status_text(report, top));
  return 0;
}

}  // namespace tcmpi::cli
