#include "diff/failures.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "diff/findings.hpp"
#include "diff/name_match.hpp"
#include "tables/units.hpp"

namespace tcmpi::diff {
namespace {

/// Of A's run time. Small items change by large percentages from one run to the next.
constexpr double noise = 0.01;

/// One limit, held against the runs.
class Check {
 public:
  Check(const Runs& runs, const Limit& limit, tables::Table& failures)
      : runs_(runs), limit_(limit), failures_(failures) {}

  void run(const Changes& changes) {
    for (const auto& [label, run] : runs_.labelled()) {
      if (!run->complete()) cannot_check(label + " is incomplete");
    }
    const bool has_totals =
        runs_.a.run().get<bool>(0, "summary") || runs_.b.run().get<bool>(0, "summary");
    if (!has_totals && runs_.a.has_pauses() != runs_.b.has_pauses())
      cannot_check("only one of the runs has pauses");
    if (limit_.subject == Limit::Subject::items) return check_items(changes);
    if (!checkable_) return;
    if (limit_.subject == Limit::Subject::elapsed) return check_elapsed();
    if (limit_.subject == Limit::Subject::efficiency) return check_efficiency();
    check_findings();
  }

 private:
  void broken(const tables::Value& name, const std::string& message) {
    failures_.add({limit_.text, true, name, message});
  }

  void cannot_check(const std::string& reason) {
    checkable_ = false;
    failures_.add({limit_.text, false, tables::Unavailable{}, "cannot be checked: " + reason});
  }

  [[nodiscard]] bool exceeds(Nanos before, Nanos after) const {
    const auto growth = static_cast<double>(after - before);
    return limit_.in_percent ? 100 * growth > limit_.amount * static_cast<double>(before)
                             : growth > limit_.amount;
  }

  void check_elapsed() {
    const std::optional<Nanos> before = runs_.a.elapsed();
    const std::optional<Nanos> after = runs_.b.elapsed();
    if (!before || !after) {
      return cannot_check(fmt::format("the run time of {} is not known", before ? "B" : "A"));
    }
    if (exceeds(*before, *after))
      broken({}, "the run time grew " + describe_growth(*before, *after));
  }

  void check_efficiency() {
    // Where either run has kernels, the hosts' efficiency would hide what happened to them.
    const std::string tree = runs_.a.basis() == runs_.b.basis() ? runs_.a.basis() : "gpu";
    const std::optional<double> before = runs_.a.efficiency(tree, "parallel");
    const std::optional<double> after = runs_.b.efficiency(tree, "parallel");
    if (!before || !after) {
      const Profile& run = before ? runs_.b : runs_.a;
      return cannot_check(fmt::format("{} has no {} efficiency: {}", before ? "B" : "A", tree,
                                      run.report.table("efficiency." + tree).why_empty));
    }
    if (tree == "host" && !runs_.see_the_same_waits()) {
      return cannot_check("only one of the runs recorded all its waits for MPI and CUDA");
    }
    constexpr double rounding = 1e-9;
    if (100 * (*before - *after) <= limit_.amount + rounding) return;
    broken({}, fmt::format("the {} parallel efficiency fell from {} to {}", tree,
                           tables::format_share(*before), tables::format_share(*after)));
  }

  void check_findings() {
    if (const auto reason = blind_spot(runs_.b, runs_.a)) {
      cannot_check("B may hide findings: " + *reason);
    }
    const tables::Table& table = runs_.b.report.table("findings");
    for (const LoneFinding& finding : find_lone_findings(runs_)) {
      if (!finding.in_b) continue;
      const auto& id = table.get<std::string>(finding.row, "id");
      if (finding.doubt) {
        cannot_check(fmt::format("B has the finding {}, which A may hide: {}", id, *finding.doubt));
      } else {
        broken(id,
               fmt::format("{} is new. {}", id, table.get<std::string>(finding.row, "message")));
      }
    }
  }

  void check_items(const Changes& changes) {
    for (const auto& [label, run] : runs_.labelled()) {
      for (const Kind kind : limit_.kinds) {
        if (const auto& reason = run->items.at(kind).why_unmeasured) {
          cannot_check(fmt::format("{} was not measured in {}: {}", name_of(kind), label, *reason));
        }
      }
    }
    if (!checkable_) return;
    const std::vector<const Change*> found = changes_under(limit_, changes);
    if (found.empty() && !limit_.name.empty()) {
      throw Error(fmt::format("--fail-on '{}': neither run has '{}'; --csv changes lists the names",
                              limit_.text, limit_.name),
                  Error::usage);
    }
    if (found.empty()) return cannot_check("neither run has anything of this kind");
    for (const Change* change : found) check_item(*change);
  }

  void check_item(const Change& change) {
    if (!change.before.time || !change.after.time) {
      return cannot_check(fmt::format("the time of {} is not known in {}", change.label(),
                                      change.before.time ? "B" : "A"));
    }
    const Nanos before = *change.before.time;
    const Nanos after = *change.after.time;
    const double least = noise * static_cast<double>(runs_.a.elapsed().value_or(0));
    if (limit_.name.empty() && limit_.in_percent && static_cast<double>(after - before) < least) {
      return;
    }
    if (!exceeds(before, after)) return;
    broken(change.name, change.state() == "new"
                            ? fmt::format("{} is new, with {} per rank", change.label(),
                                          tables::format_time(static_cast<double>(after)))
                            : fmt::format("{} grew {} per rank", change.label(),
                                          describe_growth(before, after)));
  }

  const Runs& runs_;
  const Limit& limit_;
  tables::Table& failures_;
  bool checkable_ = true;
};

}  // namespace

tables::Table failure_table(const Runs& runs, const Changes& changes,
                            const std::vector<Limit>& limits) {
  tables::Table table{.name = "failures",
                      .title = "",
                      .columns = {{"limit", ""}, {"checked", ""}, {"name", ""}, {"message", ""}}};
  for (const Limit& limit : limits) Check(runs, limit, table).run(changes);
  if (table.rows.empty()) table.why_empty = limits.empty() ? "no limit was set" : "all limits hold";
  return table;
}

}  // namespace tcmpi::diff
