// The compute kernel with the most time, and how to look into one launch of it.
#include "analyses/analysis.hpp"
#include "analyses/ncu_command.hpp"
#include "analyses/occupancy.hpp"
#include "analyses/tensor_time.hpp"

namespace tcmpi::analyses {
namespace {

using tables::Unit;
using timeline::Kernel;

/// The first of the launches that share the key with the most time, among those that are `wanted`.
template <class Wanted, class KeyOf>
const Kernel* first_of_longest(const Scope& scope, Wanted wanted, KeyOf key_of) {
  FlatMap<decltype(key_of(Kernel{})), std::pair<Nanos, const Kernel*>> groups;
  for (const Kernel& kernel : scope.rows<Kernel>()) {
    if (!wanted(kernel) || !scope.has(kernel)) continue;
    auto& [time, first] = groups[key_of(kernel)];
    time += scope.counted(kernel).length();
    if (first == nullptr) first = &kernel;
  }
  const auto longest =
      std::max_element(groups.begin(), groups.end(), [](const auto& a, const auto& b) {
        return std::tie(a.second.first, b.first) < std::tie(b.second.first, a.first);
      });
  return longest != groups.end() ? longest->second.second : nullptr;
}

/// The first launch in the shape that takes the most time, on the rank that spends most on it.
const Kernel* typical_launch(const Scope& scope) {
  const auto is_named = [&](const Kernel& one) {
    return one.symbol != 0 && computes(scope, one.name);
  };
  const Kernel* hottest =
      first_of_longest(scope, is_named, [](const Kernel& one) { return std::tuple(one.symbol); });
  if (hottest == nullptr) return nullptr;
  const auto is_it = [&](const Kernel& one) {
    return one.symbol == hottest->symbol && is_named(one);
  };
  const Rank rank =
      first_of_longest(scope, is_it, [](const Kernel& one) { return std::tuple(one.rank); })->rank;
  return first_of_longest(
      scope, [&](const Kernel& one) { return one.rank == rank && is_it(one); },
      [](const Kernel& one) {
        return std::tuple(one.grid_x, one.grid_y, one.grid_z, one.block_x, one.block_y, one.block_z,
                          one.dynamic_shared, one.registers, one.mma);
      });
}

/// Launches that were not recorded are not counted, which errs towards one that exists.
std::int64_t launches_before(const Scope& scope, const Kernel& launch) {
  return std::count_if(scope.rows<Kernel>().data(), &launch, [&](const Kernel& earlier) {
    return earlier.symbol == launch.symbol && earlier.rank == launch.rank;
  });
}

}  // namespace

void add_hottest_kernel(const Analysis& analysis, tables::Report& report) {
  const Scope& scope = analysis.scope;
  const timeline::Timeline& timeline = scope.timeline();
  const Kernel* launch = typical_launch(scope);
  TensorTime tensor;
  if (launch != nullptr) tensor.add(launch->mma, launch->duration);
  tables::Table table{
      .name = "hottest_kernel",
      .title = launch != nullptr ? "Hottest kernel" : "",
      .layout = tables::Layout::record,
      .columns = {{"name", "name"},
                  {"symbol", ""},
                  {"rank", "rank"},
                  {"launch_skip", ""},
                  {"tensor_cores", "Tensor Cores"},
                  {"tensor_precisions", tensor.verdict() == true ? "  precision" : ""},
                  {"occupancy", "occupancy", Unit::share},
                  {"occupancy_limit", "  limited by"},
                  {"waves", "waves"},
                  {"ncu_command", "to look inside"}}};
  if (launch != nullptr) {
    const auto& processes = scope.rows<timeline::Process>();
    const bool on_several_hosts =
        std::any_of(processes.begin(), processes.end(), [&](const timeline::Process& other) {
          return other.present() && other.host != processes[launch->rank].host;
        });
    const NcuTarget target{timeline.text(launch->symbol), launches_before(scope, *launch),
                           launch->rank, on_several_hosts};
    MeanOccupancy occupancy;
    occupancy.add(theoretical_occupancy(*launch, timeline), launch->duration);
    table.add({timeline.text(launch->name), target.symbol, target.rank, target.skip,
               tensor.verdict(), tensor.precisions(), occupancy.share(), occupancy.limit(),
               occupancy.waves(), ncu_command(timeline.info, processes.size(), target)});
  }
  scope.explain_gpu_table(table, "compute kernels");
  scope.explain_need_of_gpu_events(table);
  report.tables.push_back(std::move(table));
}

}  // namespace tcmpi::analyses
