#include "diff/findings.hpp"

#include <set>

namespace tcmpi::diff {

std::optional<std::string> blind_spot(const Profile& run, const Profile& other, bool needs_events) {
  for (const Kind kind : {Kind::kernel, Kind::mpi_call, Kind::nccl}) {
    const Items& items = run.items.at(kind);
    if (items.used && items.why_unmeasured && !other.items.at(kind).why_unmeasured) {
      return items.why_unmeasured;
    }
  }
  if (!run.efficiency(run.basis(), "parallel")) return "too little was recorded to judge it";
  for (const char* name : {"efficiency.host", "efficiency.gpu"}) {
    const tables::Table& tree = run.report.table(name);
    if (!tree.measured && !other.report.table(name).rows.empty()) return tree.why_empty;
  }
  if (needs_events && run.run().get<bool>(0, "summary") && !other.run().get<bool>(0, "summary")) {
    return "it has only the totals of --summary";
  }
  return std::nullopt;
}

std::vector<LoneFinding> find_lone_findings(const Runs& runs) {
  std::vector<LoneFinding> lone;
  for (const bool in_b : {true, false}) {
    const Profile& having = in_b ? runs.b : runs.a;
    const Profile& lacking = in_b ? runs.a : runs.b;
    const tables::Table& own = having.report.table("findings");
    const tables::Table& others = lacking.report.table("findings");
    std::set<std::string> seen;
    for (std::size_t row = 0; row < others.rows.size(); ++row) {
      seen.insert(others.get<std::string>(row, "id"));
    }
    for (std::size_t row = 0; row < own.rows.size(); ++row) {
      const auto& id = own.get<std::string>(row, "id");
      if (!seen.insert(id).second) continue;
      // Totals are enough to find a straggler.
      lone.push_back({in_b, row, blind_spot(lacking, having, id != "straggler")});
    }
  }
  return lone;
}

}  // namespace tcmpi::diff
