#include "cli/table_options.hpp"

#include <cstdio>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/values.hpp"
#include "reports/reports.hpp"

namespace tcmpi::cli {
namespace {

/// A CSV file has no place for what the other formats say beside the table.
void tell_caveats(const tables::Report& report, const tables::Table& table) {
  const tables::Table& run = report.table("run");
  if (!table.why_empty.empty()) tell_user(table.name + " is empty: " + table.why_empty);
  if (run.get<bool>(0, "complete")) return;
  tell_user("the run is incomplete");
  for (const std::string& warning : run.get<tables::TextList>(0, "warnings")) tell_user(warning);
}

}  // namespace

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw os_error("cannot write the output");
  }
}

TableOptions::TableOptions(CLI::App& app)
    : json_(app.add_flag("--json")->description("Print all tables as JSON")),
      csv_(app.add_option("--csv", csv_table_, "Print one table as CSV")
               ->type_name("TABLE")
               ->excludes(json_)),
      from_(app.add_option("--from", "Start this long after the first event, such as 1.5s")
                ->type_name("TIME")),
      to_(app.add_option("--to", "End here")->type_name("TIME")),
      ranks_(app.add_option("--ranks", "Only these, such as 0-3,7")->type_name("LIST")),
      range_(app.add_option("--range", "Only from the first to the last NVTX range of this name")
                 ->type_name("NAME")
                 ->excludes(from_)
                 ->excludes(to_)) {
  app.add_option("RUN", run_, "The run's directory, or a timeline file")->required();
  app.add_option("--top", top_, "Rows of each table in text; 0 for all")->capture_default_str();
}

analyses::Selection TableOptions::selection() const {
  return {parse_time(*from_), parse_time(*to_), parse_ranks(*ranks_),
          range_->empty() ? std::nullopt : std::optional(range_->as<std::string>())};
}

void TableOptions::print_tables(const tables::Report& report, RenderText* render_text) const {
  if (csv_->empty()) {
    return print(json_->empty() ? render_text(report, top_) : reports::render_json(report));
  }
  const tables::Table& table = report.table(csv_table_);
  tell_caveats(report, table);
  print(reports::render_csv(table));
}

}  // namespace tcmpi::cli
