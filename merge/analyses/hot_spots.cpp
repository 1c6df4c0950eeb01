// The tables of copies and CUDA calls.
#include "analyses/activity_totals.hpp"
#include "analyses/analysis.hpp"
#include "analyses/event_names.hpp"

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
  FlatMap<std::tuple<StringId>, Activity> functions;
  for (const timeline::CudaCall& call : scope.rows<timeline::CudaCall>()) {
    if (call.depth == 0 && scope.has(call)) {
      functions[{call.function}].add(call.rank, scope.counted_time(call));
    }
  }
  scope.for_each_total(ActivityKind::cuda_call,
                       [&](const auto& total) { functions[{total.name}].add(total); });
  ActivityTable table(scope, &Process::cuda);
  for (const auto& [function, activity] : functions) {
    table.add(scope.timeline().text(std::get<0>(function)), activity);
  }
  return table.finish("cuda_calls", "CUDA calls");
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
  struct Copies {
    Activity activity;
    std::uint64_t bytes = 0;
    Nanos uncut_time = 0;
  };
  FlatMap<std::tuple<CopyKind, Memory, Memory>, Copies> kinds;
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
    table.add(copy_name(kind, from, to), copies.activity,
              {copies.bytes,
               tables::ratio(1e9 * static_cast<double>(copies.bytes),
                             static_cast<double>(copies.uncut_time)),
               name_in(directions, kind), is_memset ? Unavailable{} : Value(memory_name(from)),
               memory_name(to)});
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
  add(copy_table(scope), "copies");
  add(cuda_call_table(scope), "CUDA calls");
}

}  // namespace tcmpi::analyses
