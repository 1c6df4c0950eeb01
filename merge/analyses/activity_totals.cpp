#include "analyses/activity_totals.hpp"

#include <cmath>

namespace tcmpi::analyses {

ActivityTable::ActivityTable(const Scope& scope, record::SourceState timeline::Process::*source) {
  for (const timeline::Process& process : scope.rows<timeline::Process>()) {
    if (scope.has_rank(process.rank) && timeline::was_recorded(process.*source)) ++ranks_;
  }
}

void ActivityTable::add(const std::string& name, const Activity& activity,
                        std::vector<tables::Value> extra) {
  if (activity.calls > 0) {
    rows_.push_back({name.empty() ? "(unnamed)" : name, &activity, std::move(extra)});
  }
}

tables::Table ActivityTable::finish(const std::string& name, const std::string& title,
                                    const std::vector<tables::Column>& extra) {
  using tables::Unit;
  tables::Table table{.name = name,
                      .title = title,
                      .columns = {{"name", "name"},
                                  {"share", "time", Unit::share},
                                  {"total_ns", "total", Unit::nanos},
                                  {"calls", "calls"},
                                  {"mean_ns", "mean", Unit::nanos},
                                  {"min_ns", "min", Unit::nanos},
                                  {"max_ns", "max", Unit::nanos},
                                  {"imbalance", "imbalance", Unit::share},
                                  {"imbalance_ns", "", Unit::nanos},
                                  {"slowest_rank", "slowest"}}};
  table.columns.insert(table.columns.end(), extra.begin(), extra.end());
  std::stable_sort(rows_.begin(), rows_.end(), [](const Row& a, const Row& b) {
    return std::tie(b.activity->total, a.name) < std::tie(a.activity->total, b.name);
  });
  Nanos grand_total = 0;
  for (const Row& row : rows_) grand_total += row.activity->total;

  for (const Row& row : rows_) {
    const Activity& activity = *row.activity;
    const auto slowest = *std::max_element(
        activity.by_rank.begin(), activity.by_rank.end(), [](const auto& a, const auto& b) {
          return std::tie(a.second, b.first) < std::tie(b.second, a.first);
        });
    const double ranks = std::max(ranks_, static_cast<double>(activity.by_rank.size()));
    const auto total = static_cast<double>(activity.total);
    const auto most = static_cast<double>(slowest.second);
    const double lead = most - total / ranks;
    std::vector<tables::Value> values{
        row.name,
        tables::ratio(activity.total, grand_total),
        activity.total,
        activity.calls,
        std::llround(total / static_cast<double>(activity.calls)),
        activity.shortest,
        activity.longest,
        std::min(1.0, tables::ratio(lead * ranks, most * (ranks - 1)).value_or(0)),
        std::llround(lead),
        std::get<0>(slowest.first)};
    values.insert(values.end(), row.extra.begin(), row.extra.end());
    table.add(std::move(values));
  }
  return table;
}

}  // namespace tcmpi::analyses
