#include "analyses/analysis.hpp"
#include "analyses/tensor_time.hpp"
#include "base/sorting.hpp"

namespace tcmpi::analyses {
namespace {

using Thread = std::pair<Rank, ThreadId>;

struct Launch {
  Nanos time;
  const timeline::Kernel* kernel;
};

struct Ranges {
  std::int64_t calls = 0;
  std::map<Thread, TimeSet> time;
  std::optional<Nanos> summarised_time;
};

struct KernelTime {
  std::optional<Nanos> busy;
  TensorTime tensor;
};

std::map<Thread, std::vector<Launch>> launches_by_thread(const Scope& scope) {
  std::map<Thread, std::vector<Launch>> threads;
  for (const timeline::Kernel& kernel : scope.rows<timeline::Kernel>()) {
    if (kernel.call == timeline::no_row) continue;
    const timeline::CudaCall& call = scope.rows<timeline::CudaCall>()[kernel.call];
    threads[{call.rank, call.thread}].push_back({call.start, &kernel});
  }
  for (auto& thread : threads) {
    sort_mostly_sorted(thread.second, [](Launch a, Launch b) { return a.time < b.time; });
  }
  return threads;
}

/// A kernel belongs to the range that launched it, even if it runs after that has closed.
KernelTime kernel_time(const Scope& scope, const Ranges& ranges,
                       const std::map<Thread, std::vector<Launch>>& threads) {
  std::map<std::pair<Rank, timeline::RowId>, TimeSet> lanes;
  TensorTime tensor;
  for (const auto& [thread, time] : ranges.time) {
    const auto launches = threads.find(thread);
    if (launches == threads.end()) continue;
    auto launch = launches->second.begin();
    const auto end = launches->second.end();
    for (const Interval& open : time.intervals()) {
      launch = std::partition_point(launch, end, [&](Launch one) { return one.time < open.start; });
      for (; launch != end && launch->time < open.end; ++launch) {
        const timeline::Kernel& kernel = *launch->kernel;
        lanes[{thread.first, kernel.device}].add(scope.counted(kernel));
        if (computes(scope, kernel.name)) tensor.add(kernel.mma, scope.counted(kernel).length());
      }
    }
  }
  Nanos total = 0;
  for (const auto& lane : lanes) total += lane.second.length();
  return {total, tensor};
}

}  // namespace

void add_ranges(const Analysis& analysis, tables::Report& report) {
  const Scope& scope = analysis.scope;
  const timeline::Timeline& timeline = scope.timeline();
  std::map<std::pair<StringId, StringId>, Ranges> by_name;
  for (const timeline::Range& range : scope.rows<timeline::Range>()) {
    // NCCL annotates itself, and those are not the user's ranges.
    if (range.kind == record::RangeKind::mark || !scope.has(range) ||
        timeline.text(range.domain) == "NCCL") {
      continue;
    }
    Ranges& ranges = by_name[{range.name, range.domain}];
    ++ranges.calls;
    ranges.time[{range.rank, range.thread}].add(scope.counted(range));
  }
  scope.for_each_total(record::ActivityKind::range, [&](const timeline::ActivityTotal& total) {
    if (timeline.text(total.domain) == "NCCL") return;
    Ranges& ranges = by_name[{total.name, total.domain}];
    ranges.calls += static_cast<std::int64_t>(total.calls);
    ranges.summarised_time = ranges.summarised_time.value_or(0) + total.time;
  });

  using tables::Unit;
  tables::Table table{.name = "ranges",
                      .title = "NVTX ranges",
                      .columns = {{"name", "name"},
                                  {"domain", ""},
                                  {"calls", "calls"},
                                  {"host_ns", "host", Unit::nanos},
                                  {"kernel_ns", "kernels", Unit::nanos},
                                  {"tensor_core_share", "tensor", Unit::share},
                                  {"unknown_code_share", "", Unit::share}}};
  std::map<Thread, std::vector<Launch>> launches;
  if (!by_name.empty()) launches = launches_by_thread(scope);
  for (const auto& [key, ranges] : by_name) {
    Nanos host = ranges.summarised_time.value_or(0);
    bool saw_cuda = false;
    bool lost_cuda = ranges.summarised_time.has_value();
    for (const auto& [thread, time] : ranges.time) {
      host += time.length() - time.length_in_common(scope.paused_time(thread.first));
      const timeline::Process& process = scope.rows<timeline::Process>()[thread.first];
      (process.cuda_is_whole() ? saw_cuda : lost_cuda) |=
          process.cuda != record::SourceState::unused;
    }
    const KernelTime kernels =
        saw_cuda && !lost_cuda ? kernel_time(scope, ranges, launches) : KernelTime{};
    table.add({timeline.text(key.first), timeline.text(key.second), ranges.calls, host,
               kernels.busy, kernels.tensor.share(), kernels.tensor.unknown_share()});
  }
  table.sort_descending("host_ns");
  scope.explain_range_table(table);
  report.tables.push_back(table);
}

}  // namespace tcmpi::analyses
