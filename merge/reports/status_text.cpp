#include "reports/status_text.hpp"

#include <fmt/core.h>

#include "reports/text_tables.hpp"

namespace tcmpi::reports {

std::string render_status_text(const tables::Report& report, std::size_t most_rows) {
  const tables::Table& job = report.table("job");
  Lines lines = wrapped(job.get<std::string>(0, "verdict"), page_width, "  ");
  const tables::Table& findings = report.table("findings");
  for (std::size_t row = 1; row < findings.rows.size(); ++row) {  // the first is the verdict
    if (row == most_rows) {
      lines.push_back(
          fmt::format("... and {} more; --top 0 shows all", findings.rows.size() - row));
      break;
    }
    append(lines, wrapped(findings.get<std::string>(row, "message"), page_width, "  "));
  }
  if (job.get<std::string>(0, "hang") == "unproven" && job.get<bool>(0, "live")) {
    lines.emplace_back("This is no proof of a hang: the job may only be slow.");
  }
  for (const std::string& warning : job.get<tables::TextList>(0, "warnings")) {
    append(lines, wrapped("warning: " + warning, page_width, "  "));
  }
  append(lines, {"", job.get<bool>(0, "live") ? "Where the ranks are"
                                              : "No rank is running. Where they were last seen"});
  append(lines, table_lines(report.table("groups"), most_rows));
  return joined(lines);
}

}  // namespace tcmpi::reports
