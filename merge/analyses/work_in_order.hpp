// What ran on the GPUs, as one sequence in time. An analysis that follows it keeps a few numbers
// for each GPU, and no list of intervals.
#pragma once

#include <queue>
#include <span>

#include "analyses/scope.hpp"

namespace tcmpi::analyses {

struct Work {
  enum Kind : std::uint8_t { compute, nccl, copy, memset, mpi, kinds };

  Interval span;
  Rank rank;
  Kind kind;
  timeline::RowId device = timeline::no_row;  ///< none for MPI
  std::uint32_t context = 0;
  std::uint32_t stream = 0;
};

/// By row of mpi_call: when the last of the operations that it posted was complete, or 0.
std::vector<Nanos> find_completions(const Scope& scope);

/// Cuts work to the time in which its rank recorded, and keeps the pieces in order.
template <class Visit>
class WorkCutter {
 public:
  WorkCutter(const Scope& scope, Visit& visit) : scope_(scope), visit_(visit) {
    if (scope.rows<timeline::Pause>().empty()) return;
    for (const auto& process : scope.rows<timeline::Process>()) {
      recorded_.push_back(scope.recorded_time(process.rank));
    }
  }

  void add(Work work) {
    work.span = work.span.within(scope_.window());
    if (work.span.length() == 0 || !scope_.has_rank(work.rank)) return;
    if (recorded_.empty()) return visit_(work);
    const Interval whole = work.span;
    const std::vector<Interval>& recorded = recorded_[work.rank].intervals();
    for (auto piece = std::ranges::upper_bound(recorded, whole.start, {}, &Interval::end);
         piece != recorded.end() && piece->start < whole.end; ++piece) {
      work.span = whole.within(*piece);
      waiting_.push(work);
    }
    pass_on_until(whole.start);
  }

  void pass_on_until(Nanos time) {
    for (; !waiting_.empty() && waiting_.top().span.start <= time; waiting_.pop()) {
      visit_(waiting_.top());
    }
  }

 private:
  struct Later {
    bool operator()(const Work& a, const Work& b) const { return a.span.start > b.span.start; }
  };

  const Scope& scope_;
  Visit& visit_;
  std::vector<TimeSet> recorded_;  ///< by rank; empty where none pauses
  std::priority_queue<Work, std::vector<Work>, Later> waiting_;
};

/// Calls `visit(work)` in the order of the starts, for the kernels and copies within the scope,
/// and for the MPI operations in flight unless `completions` is empty.
template <class Visit>
void for_each_work(const Scope& scope, std::span<const Nanos> completions, Visit visit) {
  WorkCutter cutter(scope, visit);
  const auto& calls = scope.rows<timeline::MpiCall>();
  std::size_t call = 0;
  const auto add_mpi_before = [&](Nanos time) {
    for (; call < completions.size() && calls[call].start < time; ++call) {
      cutter.add({{calls[call].start, completions[call]}, calls[call].rank, Work::mpi});
    }
  };
  const auto add = [&](const auto& row, Work::Kind kind) {
    if (row.device == timeline::no_row) return;
    add_mpi_before(row.start);
    cutter.add({interval_of(row), row.rank, kind, row.device, row.context, row.stream});
  };
  auto copies = std::span(scope.rows<timeline::Copy>());
  const auto add_copies_before = [&](Nanos time) {
    for (; !copies.empty() && copies[0].start < time; copies = copies.subspan(1)) {
      add(copies[0], copies[0].kind == record::CopyKind::memset ? Work::memset : Work::copy);
    }
  };
  for (const timeline::Kernel& kernel : scope.rows<timeline::Kernel>()) {
    add_copies_before(kernel.start);
    add(kernel, scope.is_nccl_kernel(kernel.name) ? Work::nccl : Work::compute);
  }
  add_copies_before(INT64_MAX);
  add_mpi_before(INT64_MAX);
  cutter.pass_on_until(INT64_MAX);
}

}  // namespace tcmpi::analyses
