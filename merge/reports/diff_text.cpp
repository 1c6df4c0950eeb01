#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/reports.hpp"
#include "reports/text_tables.hpp"

namespace tcmpi::reports {
namespace {

using tables::Table;

std::string signed_cell(const Table& table, std::size_t row, const std::string& key) {
  const std::string text = cell(table, row, key);
  return table.at(row, key).is_available() && !text.starts_with('-') ? "+" + text : text;
}

/// A mean over ranks is mostly a whole number.
std::string calls_cell(const Table& table, std::size_t row, const std::string& key) {
  const std::string text = cell(table, row, key);
  return text.ends_with(".00") ? text.substr(0, text.size() - 3) : text;
}

std::size_t rows_shown(const Table& table, std::size_t most_rows) {
  return most_rows == 0 ? table.rows.size() : std::min(most_rows, table.rows.size());
}

void tell_rest(const Table& table, std::size_t shown, Lines& lines) {
  if (shown == table.rows.size()) return;
  lines.push_back(fmt::format("  ... and {} more; --top 0 shows all", table.rows.size() - shown));
}

/// Each limit is named, however many rows another has.
Lines failure_lines(const Table& failures, std::size_t most_rows) {
  Lines lines{"", failures.rows.empty() ? "PASSED" : "FAILED"};
  std::size_t shown = 0;
  std::size_t of_this_limit = 0;
  for (std::size_t row = 0; row < failures.rows.size(); ++row) {
    const std::string limit = cell(failures, row, "limit");
    if (row > 0 && limit != cell(failures, row - 1, "limit")) of_this_limit = 0;
    if (++of_this_limit > most_rows && most_rows != 0) continue;
    ++shown;
    append(lines, wrapped(fmt::format("  {}: {}", limit, cell(failures, row, "message")),
                          page_width, "    "));
  }
  tell_rest(failures, shown, lines);
  return lines;
}

Lines efficiency_lines(const Table& table) {
  std::vector<Lines> rows{{"tree", "efficiency", "A", "B", "points"}};
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    std::string name = cell(table, row, "name");
    std::replace(name.begin(), name.end(), '_', ' ');
    std::string points = signed_cell(table, row, "change");
    if (points.ends_with('%')) points.pop_back();
    rows.push_back({cell(table, row, "tree"), name, cell(table, row, "before"),
                    cell(table, row, "after"), points});
  }
  return aligned(rows, {true, true, false, false, false});
}

Lines change_lines(const Table& table, std::size_t most_rows) {
  constexpr std::size_t longest_name = 60;
  std::vector<Lines> rows{{"kind", "change", "", "A", "B", "calls A", "calls B", "name"}};
  const std::size_t shown = rows_shown(table, most_rows);
  for (std::size_t row = 0; row < shown; ++row) {
    std::string share =
        table.at(row, "change").is_available() ? signed_cell(table, row, "change") : "";
    if (const std::string state = cell(table, row, "state"); state == "new" || state == "gone") {
      share = state;
    }
    std::string name = shortened(table.get<std::string>(row, "name"), longest_name);
    if (table.at(row, "domain").is_available() && !cell(table, row, "domain").empty()) {
      name += " in " + shortened(table.get<std::string>(row, "domain"), longest_name / 3);
    }
    rows.push_back({cell(table, row, "kind"), signed_cell(table, row, "change_ns"), share,
                    cell(table, row, "before_ns"), cell(table, row, "after_ns"),
                    calls_cell(table, row, "calls_before"), calls_cell(table, row, "calls_after"),
                    name});
    const auto launches = [&](const char* key) {
      return table.at(row, key).is_available() && table.get<std::int64_t>(row, key) > 0;
    };
    if (launches("kernel_before_ns") || launches("kernel_after_ns")) {
      rows.push_back({"", "", "", cell(table, row, "kernel_before_ns"),
                      cell(table, row, "kernel_after_ns"), "", "", "  its kernels"});
    }
  }
  Lines lines = aligned(rows, {true, false, false, false, false, false, false, true});
  tell_rest(table, shown, lines);
  return lines;
}

Lines finding_lines(const Table& table) {
  Lines lines;
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    const std::string state =
        table.at(row, "state").is_available()
            ? cell(table, row, "state")
            : "in " + cell(table, row, "run") + ", and unavailable in the other run";
    append(lines, wrapped(fmt::format("  {} ({}): {}", cell(table, row, "id"), state,
                                      cell(table, row, "message")),
                          page_width, "    "));
  }
  return lines;
}

}  // namespace

std::string render_diff_text(const tables::Report& report, std::size_t most_rows) {
  const Table& run = report.table("run");
  Lines lines = wrapped(run.get<std::string>(0, "verdict"), page_width);
  if (run.at(0, "speedup").is_available()) {
    lines.push_back(fmt::format("The speed-up is {}, and the scaling efficiency {}.",
                                cell(run, 0, "speedup"), cell(run, 0, "scaling_efficiency")));
  }
  for (const std::string& warning : run.get<tables::TextList>(0, "warnings")) {
    append(lines, wrapped("warning: " + warning, page_width, "  "));
  }
  for (const std::string& note : unmeasured_notes(report)) {
    append(lines, wrapped(note, page_width, "  "));
  }
  if (run.at(0, "passed").is_available()) {
    append(lines, failure_lines(report.table("failures"), most_rows));
  }
  const auto add = [&](const Table& table, const Lines& body) {
    append(lines, {"", table.title});
    append(lines, table.rows.empty() ? table_lines(table, 0) : body);
  };
  add(report.table("runs"), table_lines(report.table("runs"), 0));
  add(report.table("efficiencies"), efficiency_lines(report.table("efficiencies")));
  add(report.table("changes"), change_lines(report.table("changes"), most_rows));
  add(report.table("findings"), finding_lines(report.table("findings")));
  return joined(lines);
}

std::vector<std::string> unmeasured_notes(const tables::Report& report) {
  const Table& table = report.table("unmeasured");
  Lines notes;
  std::string kinds;
  const auto cause = [&](std::size_t row) {
    return fmt::format(" unavailable in {}: {}", cell(table, row, "run"),
                       cell(table, row, "reason"));
  };
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    kinds += (kinds.empty() ? "" : ", ") + cell(table, row, "kind");
    if (row + 1 < table.rows.size() && cause(row + 1) == cause(row)) continue;
    notes.push_back(kinds + cause(row));
    kinds.clear();
  }
  return notes;
}

}  // namespace tcmpi::reports
