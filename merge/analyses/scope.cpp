#include "analyses/scope.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "tables/units.hpp"

namespace tcmpi::analyses {
namespace {

using timeline::Process;
using timeline::unknown_time;

Nanos last_event_end(const timeline::Timeline& timeline) {
  Nanos last = 0;
  timeline.for_each_table([&]<class Row>(const std::vector<Row>& rows) {
    if constexpr (timeline::Timed<Row>) {
      for (const Row& row : rows) last = std::max(last, end_of(row));
    }
  });
  return last;
}

/// From the last end of MPI_Init to the last start of MPI_Finalize, as far as there are such.
Interval default_window(const timeline::Timeline& timeline, Nanos last_event) {
  Interval window{0, unknown_time};
  bool all_finalized = true;
  for (const Process& process : timeline.rows<Process>()) {
    if (process.init_end == unknown_time) continue;
    window.start = std::max(window.start, process.init_end);
    window.end = std::max(window.end, process.finalize_start);
    all_finalized = all_finalized && process.finalize_start != unknown_time;
  }
  if (window.end == unknown_time || !all_finalized) window.end = last_event;
  window.end = std::max(window.end, window.start);
  return window;
}

}  // namespace

Scope::Scope(const timeline::Timeline& timeline, const Selection& selection)
    : timeline_(timeline), selected_(rows<Process>().size(), selection.ranks.empty()) {
  for (const int rank : selection.ranks) {
    if (rank >= std::ssize(selected_)) {
      throw Error(
          fmt::format("there is no rank {}; the run has ranks 0 to {}", rank, selected_.size() - 1),
          Error::usage);
    }
    selected_[rank] = true;
  }
  const Nanos last_event = last_event_end(timeline);
  window_ = default_window(timeline, last_event);
  counted_ = {0, INT64_MAX};
  if (!selection.from && !selection.to) return;

  const Interval usual = window_;
  window_ = {selection.from.value_or(usual.start),
             std::min(selection.to.value_or(usual.end), last_event)};
  counted_ = window_;
  if (window_.length() == 0) {
    throw Error(fmt::format("--from and --to leave no time; the program's work lies from {} to {}",
                            tables::format_time(static_cast<double>(usual.start)),
                            tables::format_time(static_cast<double>(usual.end))),
                Error::usage);
  }
}

void Scope::explain(tables::Table& table, const std::string& what, State state, Detail detail,
                    const char* unused) const {
  if (!table.rows.empty()) return;
  table.why_empty = unused;
  for (const Process& process : rows<Process>()) {
    if (!has_rank(process.rank)) continue;
    if (timeline::was_recorded(process.*state)) {
      table.why_empty = "no " + what + " were recorded";
    } else if (process.*state == record::SourceState::unavailable) {
      table.why_empty = timeline_.text(process.*detail);
      table.measured = false;
      return;
    }
  }
}

void Scope::explain_gpu_table(tables::Table& table, const std::string& what) const {
  explain(table, what, &Process::cuda, &Process::cuda_detail,
          "no rank started CUDA: there is no GPU here, or the program does not use it");
}

void Scope::explain_mpi_table(tables::Table& table, const std::string& what) const {
  explain(table, what, &Process::mpi, &Process::mpi_detail,
          "no rank was seen to start MPI through its C interface");
}

double share_within(const timeline::MpiPoll& fold, Interval interval) {
  return tables::ratio(interval_of(fold).within(interval).length(), fold.duration).value_or(1);
}

}  // namespace tcmpi::analyses
