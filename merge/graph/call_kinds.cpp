#include "graph/call_kinds.hpp"

#include "base/flat_map.hpp"

namespace tcmpi::graph {
namespace {

bool has(std::string_view name, std::string_view part) { return name.find(part) != name.npos; }

bool is_collective_on_a_file(std::string_view name) {
  return name.starts_with("MPI_File_") && !name.starts_with("MPI_File_i") &&
         (has(name, "_all") || has(name, "_ordered") || name.ends_with("_close") ||
          name.ends_with("_sync") || name.ends_with("_set_view"));
}

}  // namespace

CallKinds::CallKinds(const Strings& strings)
    : reads_clock(strings, record::reads_clock),
      waits_unseen(strings,
                   [](std::string_view name) {
                     return name.ends_with("robe") || name.starts_with("MPI_Win_") ||
                            is_collective_on_a_file(name);
                   }),
      polls_mpi(strings,
                [](std::string_view name) {
                  return name.starts_with("MPI_Test") || name == "MPI_Iprobe" ||
                         name == "MPI_Improbe";
                }),
      polls_gpu(strings, [](std::string_view name) {
        return name.starts_with("cu") && (has(name, "StreamQuery") || has(name, "EventQuery"));
      }) {}

std::vector<ThreadId> find_leading_threads(const timeline::Timeline& timeline) {
  constexpr std::int64_t nearly_all = 5;  // times the main thread's
  const auto& processes = timeline.rows<timeline::Process>();
  std::vector<std::int64_t> to_beat(processes.size());
  FlatMap<std::pair<Rank, ThreadId>, std::int64_t> others;
  const auto count = [&](const auto& call) {
    if (call.thread == processes[call.rank].main_thread) {
      to_beat[call.rank] += nearly_all;
    } else {
      ++others[{call.rank, call.thread}];
    }
  };
  for (const timeline::MpiCall& call : timeline.rows<timeline::MpiCall>()) {
    const Interval work = work_of(processes[call.rank]);
    if (call.start >= work.start && call.start < work.end) count(call);
  }
  const auto& cuda_calls = timeline.rows<timeline::CudaCall>();
  for (const timeline::Kernel& kernel : timeline.rows<timeline::Kernel>()) {
    if (kernel.call != timeline::no_row) count(cuda_calls[kernel.call]);
  }
  for (const timeline::CudaWait& wait : timeline.rows<timeline::CudaWait>()) {
    const bool blocks = wait.call != timeline::no_row && cuda_calls[wait.call].blocking != 0;
    if (blocks) count(cuda_calls[wait.call]);
  }
  std::vector<ThreadId> threads;
  threads.reserve(processes.size());
  for (const timeline::Process& process : processes) threads.push_back(process.main_thread);
  for (const auto& [key, calls] : others) {
    if (calls <= std::max(nearly_all, to_beat[key.first])) continue;
    to_beat[key.first] = calls;
    threads[key.first] = key.second;
  }
  return threads;
}

}  // namespace tcmpi::graph
