// The tables of kernels, copies and CUDA calls.
#include <fmt/core.h>

#include "analyses/activity_totals.hpp"
#include "analyses/analysis.hpp"

namespace tcmpi::analyses {
namespace {

using record::ActivityKind;
using record::CopyKind;
using record::Memory;
using tables::Table;
using tables::Unavailable;
using tables::Unit;
using tables::Value;
using timeline::Process;

/// A call inside another is part of the outer one's time, so only the outer one is counted.
Table cuda_call_table(const Scope& scope) {
  std::unordered_map<StringId, Activity> functions;
  for (const timeline::CudaCall& call : scope.rows<timeline::CudaCall>()) {
    if (call.depth == 0 && scope.has(call)) {
      functions[call.function].add(call.rank, scope.counted_time(call));
    }
  }
  scope.for_each_total(ActivityKind::cuda_call,
                       [&](const auto& total) { functions[total.name].add(total); });
  ActivityTable table(scope, &Process::cuda);
  for (const auto& [function, activity] : functions) {
    table.add(scope.timeline().text(function), activity);
  }
  return table.finish("cuda_calls", "CUDA calls");
}

/// A value that holds for every launch of a kernel, or else none.
template <class Type>
class Common {
 public:
  void add(const Type& value) {
    if (!seen_) value_ = value;
    if (value_ != value) value_.reset();
    seen_ = true;
  }
  [[nodiscard]] const std::optional<Type>& get() const { return value_; }

 private:
  bool seen_ = false;
  std::optional<Type> value_;
};

using Extent = std::array<std::uint32_t, 3>;

Value format_extent(const Common<Extent>& common) {
  const auto& extent = common.get();
  if (!extent) return Unavailable{};
  return fmt::format("{}x{}x{}", (*extent)[0], (*extent)[1], (*extent)[2]);
}

Table kernel_table(const Scope& scope) {
  struct Launches {
    Activity activity;
    Common<Extent> grid{};
    Common<Extent> block{};
    Common<Extent> cluster{};
    Common<std::uint32_t> registers{};
    Common<std::uint32_t> static_shared{};
    Common<std::uint32_t> dynamic_shared{};
  };
  std::unordered_map<StringId, Launches> kernels;
  for (const timeline::Kernel& kernel : scope.rows<timeline::Kernel>()) {
    if (!scope.has(kernel)) continue;
    Launches& launches = kernels[kernel.name];
    launches.activity.add(kernel.rank, scope.counted(kernel).length());
    launches.grid.add({kernel.grid_x, kernel.grid_y, kernel.grid_z});
    launches.block.add({kernel.block_x, kernel.block_y, kernel.block_z});
    launches.cluster.add({kernel.cluster_x, kernel.cluster_y, kernel.cluster_z});
    launches.registers.add(kernel.registers);
    launches.static_shared.add(kernel.static_shared);
    launches.dynamic_shared.add(kernel.dynamic_shared);
  }
  scope.for_each_total(ActivityKind::kernel, [&](const auto& total) {
    // A summary has no shapes, so none is known to hold for all launches.
    Activity activity = std::move(kernels[total.name].activity);
    activity.add(total);
    kernels[total.name] = {.activity = std::move(activity)};
  });
  ActivityTable table(scope, &Process::cuda);
  for (const auto& [name, launches] : kernels) {
    table.add(
        scope.timeline().text(name), launches.activity,
        {format_extent(launches.grid), format_extent(launches.block),
         format_extent(launches.cluster), launches.registers.get(), launches.static_shared.get(),
         launches.dynamic_shared.get(), Unavailable{}, Unavailable{}});
  }
  return table.finish("kernels", "Kernels",
                      {{"grid", ""},
                       {"block", ""},
                       {"cluster", ""},
                       {"registers", ""},
                       {"static_shared_bytes", "", Unit::bytes},
                       {"dynamic_shared_bytes", "", Unit::bytes},
                       {"tensor_cores", ""},
                       {"tensor_active", "", Unit::share}});
}

template <class Enum, std::size_t size>
std::string name_in(const std::array<const char*, size>& names, Enum value) {
  const auto index = static_cast<std::size_t>(value);
  return names[index < size ? index : 0];
}

Table copy_table(const Scope& scope) {
  constexpr std::array directions{
      "unknown",      "host_to_device", "device_to_host", "device_to_device",
      "host_to_host", "peer_to_peer",   "memset"};
  constexpr std::array memories{"unknown", "pageable", "pinned", "device", "array", "managed"};
  struct Copies {
    Activity activity;
    std::uint64_t bytes = 0;
    Nanos uncut_time = 0;
  };
  std::map<std::tuple<CopyKind, Memory, Memory>, Copies> kinds;
  for (const timeline::Copy& copy : scope.rows<timeline::Copy>()) {
    if (!scope.has(copy)) continue;
    Copies& copies = kinds[{copy.kind, copy.from_memory, copy.to_memory}];
    copies.activity.add(copy.rank, scope.counted(copy).length());
    copies.bytes += copy.bytes;
    copies.uncut_time += copy.duration;
  }
  scope.for_each_total(ActivityKind::copy, [&](const auto& total) {
    Copies& copies = kinds[{total.copy_kind, total.from_memory, total.to_memory}];
    copies.activity.add(total);
    copies.bytes += total.bytes;
    copies.uncut_time += total.time;
  });
  ActivityTable table(scope, &Process::cuda);
  for (const auto& [key, copies] : kinds) {
    const auto [kind, from, to] = key;
    const bool is_memset = kind == CopyKind::memset;
    const std::string source = is_memset ? "memset" : name_in(memories, from);
    table.add(fmt::format("{} to {}{}", source, name_in(memories, to),
                          kind == CopyKind::peer_to_peer ? " (peer)" : ""),
              copies.activity,
              {copies.bytes,
               tables::ratio(1e9 * static_cast<double>(copies.bytes),
                             static_cast<double>(copies.uncut_time)),
               name_in(directions, kind), is_memset ? Unavailable{} : Value(source),
               name_in(memories, to)});
  }
  return table.finish("copies", "Copies and memsets",
                      {{"bytes", "bytes", Unit::bytes},
                       {"bytes_per_s", "rate", Unit::bytes_per_second},
                       {"direction", ""},
                       {"from_memory", ""},
                       {"to_memory", ""}});
}

}  // namespace

void add_gpu_hot_spots(const Analysis& analysis, tables::Report& report) {
  const Scope& scope = analysis.scope;
  const auto add = [&](Table table, const char* what) {
    scope.explain_gpu_table(table, what);
    report.tables.push_back(std::move(table));
  };
  add(kernel_table(scope), "kernels");
  add(copy_table(scope), "copies");
  add(cuda_call_table(scope), "CUDA calls");
}

}  // namespace tcmpi::analyses
