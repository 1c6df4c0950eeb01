// The tables of MPI calls, by function and by call site.
#include <cmath>
#include <unordered_map>

#include "analyses/activity_totals.hpp"
#include "analyses/analysis.hpp"
#include "analyses/event_names.hpp"

namespace tcmpi::analyses {
namespace {

using tables::Table;
using tables::Unavailable;
using tables::Value;
using timeline::ActivityTotal;
using timeline::Process;
using timeline::Site;

/// One total for each rank, function and site. A call inside another is part of the outer one.
std::vector<ActivityTotal> add_up_calls(const Scope& scope) {
  FlatMap<std::tuple<Rank, StringId, std::uint64_t>, bool> places;
  std::vector<ActivityTotal> totals;
  const auto add = [&](const auto& row, std::uint64_t calls, Nanos time, Nanos least, Nanos most) {
    const std::size_t place = places.position_of({row.rank, row.function, row.site});
    if (place == totals.size()) {
      totals.push_back(
          {.shortest = least, .site = row.site, .name = row.function, .rank = row.rank});
    }
    ActivityTotal& total = totals[place];
    total.calls += calls;
    total.time += time;
    total.shortest = std::min(total.shortest, least);
    total.longest = std::max(total.longest, most);
  };
  for (const timeline::MpiCall& call : scope.rows<timeline::MpiCall>()) {
    if (call.depth != 0 || !scope.has(call)) continue;
    Nanos time = scope.counted_time(call);
    if (const Nanos whole = scope.counted(call).length(); time != whole) {
      const std::string& name = scope.timeline().text(call.function);
      if (record::starts_mpi(name) || record::ends_mpi(name)) time = whole;  // never paused
    }
    add(call, 1, time, time, time);
  }
  for (const timeline::MpiPoll& fold : scope.rows<timeline::MpiPoll>()) {
    if (!scope.has(fold)) continue;
    const double share = share_within(fold, scope.counted(fold));
    add(fold, std::llround(share * static_cast<double>(fold.calls)),
        std::llround(share * static_cast<double>(fold.inside)), fold.shortest, fold.longest);
  }
  scope.for_each_total(record::ActivityKind::mpi_call,
                       [&](const ActivityTotal& total) { totals.push_back(total); });
  // Where MPI is left out, the few calls that there are only mark its start and end.
  std::erase_if(totals, [&](const ActivityTotal& total) {
    return scope.rows<Process>()[total.rank].mpi == record::SourceState::left_out;
  });
  return totals;
}

Table function_table(const Scope& scope, const std::vector<ActivityTotal>& totals) {
  std::unordered_map<StringId, Activity> functions;
  for (const ActivityTotal& total : totals) functions[total.name].add(total);
  ActivityTable table(scope, &Process::mpi);
  for (const auto& [name, activity] : functions) table.add(scope.timeline().text(name), activity);
  return table.finish("mpi_calls", "MPI calls");
}

/// For people: as much as is known, with what tells sites apart first.
std::string describe(const timeline::Timeline& timeline, const Site& site) {
  if (site.module == 0) return "(unknown)";
  std::string place = position_of(timeline, site);
  if (site.function != 0) place += " in " + timeline.text(site.function);
  if (site.problem != 0) place += " (" + timeline.text(site.problem) + ")";
  return place;
}

Table site_table(const Scope& scope, const std::vector<ActivityTotal>& totals) {
  const timeline::Timeline& timeline = scope.timeline();
  std::map<std::pair<Rank, std::uint64_t>, Site> sites;
  for (const Site& site : scope.rows<Site>()) sites[{site.rank, site.site}] = site;

  // A compiler may make several calls of one line, so the address counts only without a line.
  using Key = std::tuple<StringId, StringId, StringId, StringId, std::int32_t, std::uint64_t>;
  std::map<Key, std::pair<Site, Activity>> places;
  for (const ActivityTotal& total : totals) {
    const Site& site = sites[{total.rank, total.site}];
    auto& [first, activity] = places[{total.name, site.module, site.function, site.file, site.line,
                                      site.line != 0 ? 0 : site.address}];
    if (activity.calls == 0 || site.address < first.address) first = site;
    activity.add(total);
  }

  const auto text = [&](StringId id) { return id != 0 ? Value(timeline.text(id)) : Unavailable{}; };
  ActivityTable rows(scope, &Process::mpi);
  for (const auto& [key, place] : places) {
    const Site& site = place.first;
    rows.add(timeline.text(std::get<0>(key)), place.second,
             {describe(timeline, site), text(site.function), text(site.file),
              site.line != 0 ? Value(site.line) : Unavailable{}, text(site.module),
              site.module != 0 ? Value(site.address) : Unavailable{}});
  }
  Table table = rows.finish("call_sites", "MPI call sites",
                            {{"place", "called from"},
                             {"function", ""},
                             {"file", ""},
                             {"line", ""},
                             {"module", ""},
                             {"address", ""}});
  for (const char* key : {"mean_ns", "min_ns", "max_ns", "slowest_rank"}) {
    table.columns[table.position_of(key)].title.clear();
  }
  return table;
}

}  // namespace

void add_mpi_calls(const Analysis& analysis, tables::Report& report) {
  const Scope& scope = analysis.scope;
  const std::vector<ActivityTotal> totals = add_up_calls(scope);
  for (Table table : {function_table(scope, totals), site_table(scope, totals)}) {
    scope.explain_mpi_table(table, "MPI calls");
    report.tables.push_back(std::move(table));
  }
}

}  // namespace tcmpi::analyses
