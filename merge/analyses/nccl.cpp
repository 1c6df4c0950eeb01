// The tables of NCCL's operations, communicators and waits.
#include <fmt/core.h>

#include <set>

#include "analyses/analysis.hpp"
#include "analyses/byte_count.hpp"

namespace tcmpi::analyses {
namespace {

using record::NcclFunction;
using tables::Table;
using tables::Unavailable;
using tables::Unit;
using tables::Value;
using timeline::CollectiveState;
using timeline::NcclPart;
using timeline::no_row;
using timeline::RowId;

struct Totals {
  std::uint64_t calls = 0;
  bool counted = true;
  bool summarised = false;
  ByteCount bytes;
  std::uint64_t unmatched = 0;
  std::uint64_t without_kernel = 0;
  std::map<std::pair<Rank, RowId>, TimeSet> running;
  std::set<std::string> methods;

  // Over the operations whose time is known.
  double timed_bytes = 0;
  double bus_bytes = 0;
  double nanos = 0;
};

void add_part(const Scope& scope, const NcclOperation& operation, const NcclPart& part,
              Totals& totals) {
  ++totals.calls;
  totals.bytes += whole_buffer(part.function, part.bytes, operation.members);
  if (operation.row->state != CollectiveState::matched) ++totals.unmatched;
  if (part.kernel == no_row) ++totals.without_kernel;
  totals.running[{part.rank, scope.rows<timeline::NcclMember>()[part.member].device}].add(
      scope.counted(part));
  if (part.algorithm != 0) {
    totals.methods.insert(scope.timeline().text(part.algorithm) + "/" +
                          scope.timeline().text(part.protocol));
  }
  if (!operation.transfer_nanos) return;
  totals.timed_bytes += static_cast<double>(operation.bytes);
  totals.bus_bytes += static_cast<double>(operation.bytes) * operation.bus_factor();
  totals.nanos += *operation.transfer_nanos;
}

void add_total(const Scope& scope, const timeline::NcclTotal& total, Totals& totals) {
  const RowId communicator = scope.rows<timeline::NcclMember>()[total.member].communicator;
  totals.summarised = true;
  totals.counted = totals.counted && total.captured == 0;
  totals.calls += total.calls;
  totals.bytes += whole_buffer(total.function, total.bytes,
                               scope.rows<timeline::NcclCommunicator>()[communicator].size);
}

Table operation_table(const Analysis& analysis) {
  const Scope& scope = analysis.scope;
  std::map<NcclFunction, Totals> functions;
  for (const NcclOperation& operation : analysis.nccl) {
    for (const NcclPart* part : operation.parts) {
      if (scope.has(*part)) add_part(scope, operation, *part, functions[part->function]);
    }
  }
  for (const timeline::NcclTotal& total : scope.rows<timeline::NcclTotal>()) {
    if (scope.has_rank(total.rank)) add_total(scope, total, functions[total.function]);
  }
  Table table{.name = "nccl",
              .title = "NCCL operations",
              .columns = {{"name", "name"},
                          {"calls", "calls"},
                          {"bytes", "bytes", Unit::bytes},
                          {"total_ns", "kernels", Unit::nanos},
                          {"algorithm_bytes_per_s", "algorithm rate", Unit::bytes_per_second},
                          {"bus_bytes_per_s", "bus rate", Unit::bytes_per_second},
                          {"unmatched", "unmatched"},
                          {"without_kernel", ""},
                          {"methods", ""}}};
  for (const auto& [function, totals] : functions) {
    Nanos time = 0;
    for (const auto& lane : totals.running) time += lane.second.length();
    const auto if_events = [summarised = totals.summarised](std::uint64_t count) {
      return summarised ? std::nullopt : std::optional(count);
    };
    const bool timed = !totals.summarised && totals.without_kernel < totals.calls;
    table.add({std::string(name_of(function)), totals.counted ? Value(totals.calls) : Unavailable{},
               totals.counted ? totals.bytes.value() : Unavailable{},
               timed ? std::optional(time) : std::nullopt,
               tables::ratio(1e9 * totals.timed_bytes, totals.nanos),
               tables::ratio(1e9 * totals.bus_bytes, totals.nanos), if_events(totals.unmatched),
               if_events(totals.without_kernel),
               totals.methods.empty()
                   ? Value()
                   : tables::TextList(totals.methods.begin(), totals.methods.end())});
  }
  table.sort_descending("total_ns");
  return table;
}

Table communicator_table(const Scope& scope) {
  const auto& communicators = scope.rows<timeline::NcclCommunicator>();
  std::vector<std::set<Rank>> ranks(communicators.size());
  for (const timeline::NcclMember& member : scope.rows<timeline::NcclMember>()) {
    ranks[member.communicator].insert(member.rank);
  }
  Table table{.name = "nccl_communicators",
              .title = "NCCL communicators",
              .columns = {{"id", "id"},
                          {"size", "GPUs"},
                          {"nodes", "nodes"},
                          {"ranks", "ranks"},
                          {"name", "name"}}};
  const auto if_known = [](std::int32_t count) { return count > 0 ? Value(count) : Unavailable{}; };
  for (std::size_t row = 0; row < communicators.size(); ++row) {
    const timeline::NcclCommunicator& one = communicators[row];
    if (std::none_of(ranks[row].begin(), ranks[row].end(),
                     [&](Rank rank) { return scope.has_rank(rank); })) {
      continue;
    }
    table.add({one.id != 0 ? Value(fmt::format("{:016x}", one.id)) : Unavailable{},
               if_known(one.size), if_known(one.nodes),
               tables::RankList(ranks[row].begin(), ranks[row].end()),
               one.name != 0 ? Value(scope.timeline().text(one.name)) : Unavailable{}});
  }
  return table;
}

Table wait_table(const NcclWaits& waits) {
  std::map<std::pair<Rank, Rank>, std::pair<std::int64_t, Nanos>> pairs;
  for (const auto& kernel : waits.kernels) {
    const NcclWaits::Wait& wait = kernel.second;
    if (wait.time == 0) continue;
    auto& [kernels, time] = pairs[{wait.rank, wait.caused_by}];
    ++kernels;
    time += wait.time;
  }
  Table table{.name = "nccl_waits",
              .title = "Waiting in NCCL's kernels",
              .columns = {{"rank", "rank"},
                          {"caused_by", "waited for"},
                          {"kernels", "kernels"},
                          {"total_ns", "total", Unit::nanos}}};
  for (const auto& [ranks, sum] : pairs)
    table.add({ranks.first, ranks.second, sum.first, sum.second});
  table.sort_descending("total_ns");
  return table;
}

}  // namespace

void add_nccl(const Analysis& analysis, tables::Report& report) {
  const Scope& scope = analysis.scope;
  const auto& processes = scope.rows<timeline::Process>();
  const bool used = std::any_of(processes.begin(), processes.end(), [](const auto& process) {
    return process.nccl != record::SourceState::unused;
  });
  // A timeline of an earlier format has NCCL's kernels and no word of its calls.
  const bool only_kernels =
      !used && std::any_of(analysis.lanes.begin(), analysis.lanes.end(), [](const Lane& lane) {
        return lane.own.nccl.total > 0 || (lane.total != nullptr && lane.total->nccl > 0);
      });
  const auto add = [&](Table table, const char* what, const char* unknown) {
    scope.explain_nccl_table(table, what);
    if (only_kernels) unknown = "NCCL's calls were not recorded";
    if (unknown != nullptr && table.rows.empty()) {
      table.why_empty = unknown;
      table.measured = false;
    }
    if (!used) table.measured = false;
    if (!used && !only_kernels) table.title.clear();
    report.tables.push_back(std::move(table));
  };
  const bool unjudged = !analysis.nccl_waits.measured &&
                        (!analysis.nccl.empty() || !scope.rows<timeline::NcclTotal>().empty());
  add(operation_table(analysis), "NCCL calls", nullptr);
  add(wait_table(analysis.nccl_waits), "waits",
      unjudged ? "no operation has the kernels of several members on aligned clocks" : nullptr);
  add(communicator_table(scope), "communicators", nullptr);
}

}  // namespace tcmpi::analyses
