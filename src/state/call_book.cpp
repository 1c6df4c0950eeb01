#include "state/call_book.hpp"

#include <optional>

namespace tcmpi::state {

bool polls(std::string_view function) {
  return (function.starts_with("MPI_Test") && function != "MPI_Test_cancelled") ||
         function.starts_with("MPI_Request_get_status") || function == "MPI_Iprobe" ||
         function == "MPI_Improbe" || function == "MPI_Parrived" || function == "MPI_Win_test";
}

void CallBook::add(const record::Batch& batch, const CodeNames& names) {
  ++batches_;
  // True once the thread's earlier calls are of no interest.
  const auto note = [&](const auto& row) {
    Thread& thread = threads_[row.thread];
    thread.batch = batches_;
    const Call call{row.start, row.start + row.duration, row.site, row.function};
    if (call.end < thread.work_end) return true;
    const std::string_view name = names.function(row.function);
    if (record::reads_clock(name)) return false;
    if (call.end >= thread.last.end) thread.last = call;
    if (polls(name)) return false;
    thread.work_end = call.end;
    return true;
  };
  // From the end, so that most rows cost one comparison.
  const auto calls = batch.rows<record::MpiCall>();
  std::optional<ThreadId> settled;
  // NOLINTNEXTLINE(modernize-loop-convert): clang 14 cannot compile the library's views
  for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
    if (call->thread != settled && call->depth == 0 && note(*call)) settled = call->thread;
  }
  for (const record::MpiPoll& fold : batch.rows<record::MpiPoll>()) note(fold);
}

CallBook::Thread CallBook::of(ThreadId thread) const {
  const auto known = threads_.find(thread);
  return known != threads_.end() ? known->second : Thread{};
}

}  // namespace tcmpi::state
