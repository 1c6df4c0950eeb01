#include "analyses/efficiency.hpp"

#include <set>

#include "analyses/analysis.hpp"
#include "timeline/pauses.hpp"

namespace tcmpi::analyses {
namespace {

using tables::Table;
using tables::Unit;

/// `longest_active` is max A on GPUs, and nothing on hosts.
std::optional<Efficiency> make_tree(std::vector<Load> loads, std::optional<Nanos> longest_active,
                                    Nanos elapsed) {
  std::stable_sort(loads.begin(), loads.end(), [](Load a, Load b) { return a.busy > b.busy; });
  if (loads.empty() || loads.front().busy <= 0) return std::nullopt;
  Efficiency tree;
  for (const Load& load : loads) tree.mean += static_cast<double>(load.busy);
  tree.mean /= static_cast<double>(loads.size());
  const auto longest = static_cast<double>(loads.front().busy);
  tree.load_balance = tree.mean / longest;
  tree.communication = longest / static_cast<double>(longest_active.value_or(elapsed));
  if (longest_active) tree.orchestration = tables::ratio(*longest_active, elapsed);
  tree.parallel = tree.mean / static_cast<double>(elapsed);
  tree.loads = std::move(loads);
  return tree;
}

std::optional<Efficiency> gpu_tree(const std::vector<std::vector<const Lane*>>& units,
                                   GpuTime Lane::*unit, Nanos elapsed) {
  std::vector<Load> loads;
  Nanos longest_active = 0;
  for (const auto& lanes : units) {
    const std::optional<GpuTime> busy = busy_time(lanes, unit);
    if (!busy) continue;
    loads.push_back({lanes.size() == 1 ? lanes.front()->rank : no_rank, busy->compute});
    longest_active = std::max(longest_active, busy->active);
  }
  return make_tree(std::move(loads), longest_active, elapsed);
}

Table tree_table(const std::string& name, const std::string& title,
                 const std::optional<Efficiency>& tree, bool on_gpu) {
  Table table{name,
              title,
              tables::Layout::record,
              {{"parallel", "parallel efficiency", Unit::share},
               {"load_balance", "  load balance", Unit::share},
               {"communication", "  communication", Unit::share},
               {"orchestration", on_gpu ? "  orchestration" : "", Unit::share},
               {"slowest_rank", "slowest rank"}}};
  if (!tree) return table;
  const Rank slowest = tree->loads.front().rank;
  table.add({tree->parallel, tree->load_balance, tree->communication, tree->orchestration,
             slowest != no_rank ? tables::Value(slowest) : tables::Unavailable{}});
  return table;
}

/// Splits the hosts' communication efficiency by the replay on an instant network.
void add_replayed_factors(const Analysis& analysis, bool on_gpu, Table& table) {
  table.columns.push_back({"serialisation", on_gpu ? "" : "serialisation", Unit::share});
  table.columns.push_back({"transfer", on_gpu ? "" : "transfer", Unit::share});
  if (table.rows.empty()) return;
  std::optional<double> serialisation;
  std::optional<double> transfer;
  const auto& tree = analysis.efficiencies.host;
  if (!on_gpu && tree && analysis.diagnosis) {
    if (const std::optional<Nanos> gain = analysis.diagnosis->network_gain) {
      const Nanos useful = tree->loads.front().busy;
      const Nanos ideal = std::max(useful, analysis.scope.elapsed() - *gain);
      serialisation = tables::ratio(useful, ideal);
      transfer = tables::ratio(ideal, analysis.scope.elapsed());
    }
  }
  table.rows.front().insert(table.rows.front().end(), {serialisation, transfer});
}

}  // namespace

std::size_t ranks_in(const Efficiency& tree) {
  std::set<Rank> ranks;
  for (const Load& load : tree.loads) ranks.insert(load.rank);
  return ranks.size();
}

Efficiencies measure_efficiencies(const Scope& scope, const std::vector<HostTime>& hosts,
                                  const std::vector<Lane>& lanes) {
  if (!summaries_compare(scope.timeline())) return {};
  const Nanos elapsed = scope.elapsed();
  std::vector<Load> useful;
  for (Rank rank = 0; rank < std::ssize(hosts); ++rank) {
    if (const auto& time = hosts[rank].useful) useful.push_back({rank, *time});
  }
  std::vector<std::vector<const Lane*>> shares;
  std::vector<std::vector<const Lane*>> devices;
  shares.reserve(lanes.size());
  for (const Lane& lane : lanes) shares.push_back({&lane});
  for (const auto& device : by_device(lanes)) devices.push_back(device.second);
  const bool shared = devices.size() < shares.size();
  // Summaries do not say when each rank had a GPU that they share.
  if (shared && scope.has_summaries()) devices.clear();
  return {make_tree(std::move(useful), std::nullopt, elapsed),
          gpu_tree(shares, &Lane::own, elapsed), gpu_tree(devices, &Lane::of_device, elapsed),
          shared};
}

void add_efficiency(const Analysis& analysis, tables::Report& report) {
  const Efficiencies& trees = analysis.efficiencies;
  Table leading = tree_table("efficiency", "", trees.leading(), true);
  leading.columns.push_back({"basis", ""});
  if (leading.rows.empty()) leading.rows.emplace_back(leading.columns.size() - 1);
  leading.rows.front().emplace_back(trees.gpu ? "gpu" : "host");

  Table gpu = tree_table("efficiency.gpu", "GPU efficiency", trees.gpu, true);
  analysis.scope.explain_gpu_table(gpu, "compute kernels");

  Table device =
      tree_table("efficiency.device", trees.share_gpus ? "GPU efficiency, by whole device" : "",
                 trees.device, true);
  device.columns.back().title.clear();
  analysis.scope.explain_gpu_table(device, "compute kernels");
  for (Table* tree : {&gpu, &device}) analysis.scope.explain_need_of_gpu_events(*tree);
  Table host = tree_table("efficiency.host", "Host efficiency", trees.host, false);
  host.measured = trees.host.has_value();
  if (!trees.host) host.why_empty = "no useful times are known that can be compared";
  add_replayed_factors(analysis, trees.gpu.has_value(), leading);
  add_replayed_factors(analysis, false, host);
  report.tables.insert(report.tables.end(), {leading, gpu, device, host});
}

}  // namespace tcmpi::analyses
