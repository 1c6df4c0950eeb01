#include "diff/diff.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "diff/failures.hpp"
#include "diff/findings.hpp"
#include "tables/units.hpp"

namespace tcmpi::diff {
namespace {

using tables::Table;
using tables::Unavailable;
using tables::Unit;
using tables::Value;

std::string describe_largest(const Changes& changes) {
  const std::optional<Nanos> growth =
      changes.listed.empty() ? std::nullopt : changes.listed.front().growth();
  if (!growth) return "no kernel, call or range can be compared";
  if (*growth == 0) return "no kernel, call or range that can be compared changed";
  const Change& change = changes.listed.front();
  const std::string time = tables::format_time(static_cast<double>(std::abs(*growth)));
  std::string how = time + (*growth > 0 ? " more" : " less");
  if (change.state() == "new") how = "which is new and takes " + time;
  if (change.state() == "gone") how = "which is gone and took " + time;
  return fmt::format("the largest change is {}, {} per rank", change.label(), how);
}

std::string verdict(const Runs& runs, const Changes& changes) {
  const std::optional<Nanos> before = runs.a.elapsed();
  const std::optional<Nanos> after = runs.b.elapsed();
  std::string text = before && after ? "The run time went " + describe_growth(*before, *after)
                                     : "The run times cannot be compared";
  if (runs.a.ranks() != runs.b.ranks()) {
    text += fmt::format(" between {} and {}", runs.a.ranks(), counted(runs.b.ranks(), "rank"));
  }
  if (!runs.a.complete() && !runs.b.complete()) {
    text += ", but both runs are incomplete";
  } else if (!runs.a.complete() || !runs.b.complete()) {
    text += fmt::format(", but {} is incomplete", runs.a.complete() ? "B" : "A");
  }
  return text + "; " + describe_largest(changes) + ".";
}

/// It has the name and the caveats of the other commands' first table, so that scripts can share
/// their checks.
Table overview_table(const Runs& runs, const Changes& changes, const Value& passed) {
  const bool complete = runs.a.complete() && runs.b.complete();
  const std::optional<Nanos> before = runs.a.elapsed();
  const std::optional<Nanos> after = runs.b.elapsed();
  std::optional<Nanos> growth;
  std::optional<double> relative_growth;
  std::optional<double> speedup;
  std::optional<double> scaling;
  if (before && after) {
    growth = *after - *before;
    relative_growth = tables::ratio(*after - *before, *before);
    // A run that broke off would seem fast.
    const std::optional<double> factor = tables::ratio(*before, *after);
    if (complete && factor && *factor > 0 && runs.a.ranks() != runs.b.ranks()) {
      speedup = *factor;
      scaling = *factor * static_cast<double>(runs.a.ranks()) / static_cast<double>(runs.b.ranks());
    }
  }
  tables::TextList warnings;
  for (const auto& [label, run] : runs.labelled()) {
    for (const std::string& warning : run->run().get<tables::TextList>(0, "warnings")) {
      warnings.push_back(fmt::format("{}: {}", label, warning));
    }
  }
  Table table{"run",
              "",
              tables::Layout::record,
              {{"verdict", ""},
               {"passed", ""},
               {"complete", ""},
               {"change_ns", "", Unit::nanos},
               {"change", "", Unit::share},
               {"speedup", ""},
               {"scaling_efficiency", "", Unit::share},
               {"warnings", ""}}};
  table.add({verdict(runs, changes), passed, complete, growth, relative_growth, speedup, scaling,
             warnings});
  return table;
}

Table run_table(const Runs& runs) {
  const std::vector<tables::Column> copied{
      {"ranks", "ranks"},       {"ranks_present", ""}, {"elapsed_ns", "elapsed", Unit::nanos},
      {"complete", "complete"}, {"summary", ""},       {"command", "command"},
      {"warnings", ""}};
  Table table{.name = "runs", .title = "Runs", .columns = {{"run", "run"}, {"path", ""}}};
  table.columns.insert(table.columns.end(), copied.begin(), copied.end());
  for (const auto& [label, run] : runs.labelled()) {
    std::vector<Value> row{label, run->path};
    for (const tables::Column& column : copied) row.push_back(run->run().at(0, column.key));
    table.add(std::move(row));
  }
  return table;
}

Table efficiency_table(const Runs& runs) {
  Table table{.name = "efficiencies",
              .title = "Efficiencies",
              .columns = {{"tree", ""},
                          {"name", ""},
                          {"before", "", Unit::share},
                          {"after", "", Unit::share},
                          {"change", "", Unit::share}}};
  for (const std::string tree : {"gpu", "host"}) {
    const bool alike = tree == "gpu" || runs.see_the_same_waits();
    for (const tables::Column& column : runs.a.report.table("efficiency." + tree).columns) {
      if (column.unit != Unit::share) continue;
      const std::optional<double> before = runs.a.efficiency(tree, column.key);
      const std::optional<double> after = runs.b.efficiency(tree, column.key);
      if (!before && !after) continue;
      table.add({tree, column.key, before, after,
                 alike && before && after ? Value(*after - *before) : Unavailable{}});
    }
  }
  table.measured = !table.rows.empty();
  if (!table.measured) table.why_empty = "too little was recorded in both runs";
  return table;
}

Table unmeasured_table(const Runs& runs) {
  Table table{
      .name = "unmeasured", .title = "", .columns = {{"run", ""}, {"kind", ""}, {"reason", ""}}};
  for (const auto& [label, run] : runs.labelled()) {
    for (const Kind kind : kinds) {
      // NCCL's table is null in every run without NCCL, which is not worth a word.
      if (kind == Kind::nccl && !runs.a.items.at(kind).used && !runs.b.items.at(kind).used)
        continue;
      if (const auto& reason = run->items.at(kind).why_unmeasured) {
        table.add({label, name_of(kind), *reason});
      }
    }
  }
  if (table.rows.empty()) table.why_empty = "all that the runs use was measured";
  return table;
}

Table change_table(const Changes& changes, bool all_measured) {
  Table table{.name = "changes",
              .title = "Changes per rank, largest first",
              .columns = {{"kind", ""},
                          {"name", ""},
                          {"state", ""},
                          {"calls_before", ""},
                          {"calls_after", ""},
                          {"before_ns", "", Unit::nanos},
                          {"after_ns", "", Unit::nanos},
                          {"change_ns", "", Unit::nanos},
                          {"change", "", Unit::share},
                          {"domain", ""},
                          {"kernel_before_ns", "", Unit::nanos},
                          {"kernel_after_ns", "", Unit::nanos}}};
  for (const Change& change : changes.listed) {
    table.add({name_of(change.kind), change.name, change.state(), change.before.calls,
               change.after.calls, change.before.time, change.after.time, change.growth(),
               change.relative_growth(),
               change.kind == Kind::range ? Value(change.domain) : Unavailable{},
               change.before.kernel_time, change.after.kernel_time});
  }
  if (!table.rows.empty()) return table;
  table.measured = all_measured;
  table.why_empty = "no kernel, call, copy or range was recorded in either run";
  return table;
}

Table finding_table(const Runs& runs) {
  Table table{.name = "findings",
              .title = "Findings of one run only",
              .columns = {{"id", ""},
                          {"run", ""},
                          {"state", ""},
                          {"ranks", ""},
                          {"gain_ns", "", Unit::nanos},
                          {"message", ""}}};
  for (const LoneFinding& finding : find_lone_findings(runs)) {
    const Table& own = (finding.in_b ? runs.b : runs.a).report.table("findings");
    const char* state = finding.in_b ? "new" : "gone";
    table.add({own.at(finding.row, "id"), finding.in_b ? "B" : "A",
               finding.doubt ? Value() : Value(state), own.at(finding.row, "ranks"),
               own.at(finding.row, "gain_ns"), own.at(finding.row, "message")});
  }
  if (!table.rows.empty()) return table;
  table.why_empty = "neither run has a finding that the other lacks";
  for (const auto& [label, run] : runs.labelled()) {
    if (const auto reason = blind_spot(*run, run == &runs.a ? runs.b : runs.a)) {
      table.measured = false;
      table.why_empty = fmt::format("{} may hide findings: {}", label, *reason);
    }
  }
  return table;
}

}  // namespace

tables::Report compare(const Runs& runs, const std::vector<Limit>& limits) {
  const Changes changes = find_changes(runs);
  const Table failures = failure_table(runs, changes, limits);
  const Table unmeasured = unmeasured_table(runs);
  return {{overview_table(runs, changes, limits.empty() ? Value() : Value(failures.rows.empty())),
           failures, run_table(runs), efficiency_table(runs),
           change_table(changes, unmeasured.rows.empty()), unmeasured, finding_table(runs)}};
}

}  // namespace tcmpi::diff
