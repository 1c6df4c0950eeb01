#include "assembly/nccl_kernels.hpp"

#include <algorithm>
#include <set>

namespace tcmpi::assembly {

using timeline::no_row;
using timeline::RowId;

NcclKernels::NcclKernels(const Source& source, const timeline::Timeline& timeline) {
  for (const record::NcclTask& task : source.rows<record::NcclTask>()) {
    tasks_.emplace(task.call, &task);
  }
  collect_launched(source, timeline);
  tie_launches(source);
  tie_deferred_plans(source);
}

void NcclKernels::collect_launched(const Source& source, const timeline::Timeline& timeline) {
  std::vector<record::GraphNode> nodes = source.rows<record::GraphNode>();
  std::stable_sort(nodes.begin(), nodes.end(),
                   [](const auto& a, const auto& b) { return a.time < b.time; });
  std::unordered_map<std::uint64_t, Launched*> by_node;
  for (const record::GraphNode& node : nodes) {
    if (node.original == 0) {
      const Moment created{node.thread, source.ticks()(node.time)};
      by_node[node.node] = &launched_.emplace(created, Launched{true, {}})->second;
    } else if (const auto original = by_node.find(node.original); original != by_node.end()) {
      Launched* const same = original->second;
      by_node[node.node] = same;
    }
  }

  const auto& kernels = timeline.rows<timeline::Kernel>();
  const RowId end = source.first_kernel + source.kernels;
  for (RowId row = source.first_kernel; row < end; ++row) {
    const timeline::Kernel& kernel = kernels[row];
    if (!record::is_nccl_kernel(timeline.text(kernel.name))) continue;
    if (const auto node = by_node.find(kernel.graph_node); node != by_node.end()) {
      node->second->kernels.push_back(row);
    } else if (kernel.graph_node == 0 && kernel.call != no_row) {
      const timeline::CudaCall& call = timeline.rows<timeline::CudaCall>()[kernel.call];
      launched_.emplace(Moment(call.thread, call.start), Launched{false, {row}});
    }
  }
  for (auto& entry : launched_) {
    std::sort(entry.second.kernels.begin(), entry.second.kernels.end(),
              [&](RowId a, RowId b) { return kernels[a].start < kernels[b].start; });
  }
}

/// A capture also makes nodes that are no kernels, and only their replays tell them apart.
const NcclKernels::Launched* NcclKernels::the_kernel_among(Place first, Place last) {
  const auto ran = [](const auto& entry) { return !entry.second.kernels.empty(); };
  const auto found = std::find_if(first, last, ran);
  if (found == last) return &first->second;
  return std::none_of(std::next(found), last, ran) ? &found->second : nullptr;
}

void NcclKernels::tie_launches(const Source& source) {
  for (const record::NcclLaunch& launch : source.rows<record::NcclLaunch>()) {
    const auto first = launched_.lower_bound({launch.thread, source.ticks()(launch.start)});
    const auto last =
        launched_.upper_bound({launch.thread, source.ticks()(launch.start + launch.duration)});
    // A group that a helper thread launches also leaves an empty stretch on the program's.
    if (first == last || launch.duration < Ticks{}) continue;
    by_plan_[launch.id] = the_kernel_among(first, last);
    launches_by_group_[{launch.group, launch.member}].push_back(launch.id);
  }
}

/// Plans that came on CUDA's callback thread did so in the order of their group's other launches.
void NcclKernels::tie_deferred_plans(const Source& source) {
  std::map<Group, std::set<std::uint64_t>> plans_by_group;
  for (const record::NcclCall& call : source.rows<record::NcclCall>()) {
    const Group group{call.group, call.member};
    const auto launches = launches_by_group_.find(group);
    const record::NcclTask* task = task_of(call.id);
    if (task != nullptr && launches != launches_by_group_.end() && launches->second.size() > 1) {
      plans_by_group[group].insert(task->plan);
    }
  }
  for (auto& [group, plans] : plans_by_group) {
    std::vector<std::uint64_t> unclaimed;
    for (const std::uint64_t launch : launches_by_group_[group]) {
      if (plans.erase(launch) == 0) unclaimed.push_back(launch);
    }
    if (unclaimed.size() != plans.size()) continue;
    auto launch = unclaimed.begin();
    for (const std::uint64_t plan : plans) {
      const Launched* const launched = by_plan_[*launch++];
      by_plan_[plan] = launched;
    }
  }
}

const NcclKernels::Launched* NcclKernels::find(const record::NcclCall& call,
                                               const record::NcclTask* task) const {
  const auto launches = launches_by_group_.find({call.group, call.member});
  if (launches == launches_by_group_.end()) return nullptr;
  if (launches->second.size() == 1) return by_plan_.at(launches->second.front());
  const auto plan = task != nullptr ? by_plan_.find(task->plan) : by_plan_.end();
  return plan != by_plan_.end() ? plan->second : nullptr;
}

const record::NcclTask* NcclKernels::task_of(record::CallId call) const {
  const auto task = tasks_.find(call);
  return task != tasks_.end() ? task->second : nullptr;
}

}  // namespace tcmpi::assembly
