#pragma once

#include <functional>
#include <optional>

#include "tables/table.hpp"
#include "timeline/string_set.hpp"
#include "timeline/timeline.hpp"

namespace tcmpi::analyses {

/// What the user has narrowed the report to.
struct Selection {
  std::optional<Nanos> from;
  std::optional<Nanos> to;
  std::vector<int> ranks;              ///< empty for all
  std::optional<std::string> range{};  ///< in place of `from` and `to`

  [[nodiscard]] bool narrows() const { return from || to || range || !ranks.empty(); }
};

/// The part of a timeline that a report is about.
class Scope {
 public:
  /// Throws a usage error where the selection lies outside the run.
  Scope(const timeline::Timeline& timeline, const Selection& selection);

  [[nodiscard]] const timeline::Timeline& timeline() const { return timeline_; }

  template <class Row>
  [[nodiscard]] const std::vector<Row>& rows() const {
    return timeline_.rows<Row>();
  }

  /// The stretch that T lies in. Efficiencies and the breakdown by rank are taken over T.
  [[nodiscard]] Interval window() const { return window_; }

  /// The length of T: the window, less the pauses.
  [[nodiscard]] Nanos elapsed() const { return elapsed_; }

  /// The part of T in which this rank recorded.
  [[nodiscard]] TimeSet recorded_time(Rank rank) const { return judged_ - paused_[rank]; }
  [[nodiscard]] const TimeSet& judged_time() const { return judged_; }
  [[nodiscard]] const TimeSet& paused_time(Rank rank) const { return paused_[rank]; }

  /// Whether any rank has totals in place of events.
  [[nodiscard]] bool has_summaries() const { return has_summaries_; }

  /// Calls `visit(total)` for the totals of this kind on the ranks in the scope.
  template <class Visit>
  void for_each_total(record::ActivityKind kind, Visit visit) const {
    for (const timeline::ActivityTotal& total : rows<timeline::ActivityTotal>()) {
      if (total.kind == kind && has_rank(total.rank)) visit(total);
    }
  }

  [[nodiscard]] bool is_nccl_kernel(StringId name) const { return nccl_kernels_.has(name); }

  [[nodiscard]] bool has_rank(Rank rank) const { return rank >= 0 && selected_[rank]; }

  /// Whether the tables count something that happens during `interval`. They take the whole run,
  /// MPI_Init too, unless the user chose times.
  [[nodiscard]] bool has_time(Interval interval) const {
    return interval.start < counted_.end &&
           (interval.end > counted_.start || interval.start >= counted_.start);
  }

  template <class Row>
  [[nodiscard]] bool has(const Row& row) const {
    return has_rank(row.rank) && has_time(interval_of(row));
  }

  /// The part of an event that the tables count.
  template <class Row>
  [[nodiscard]] Interval counted(const Row& row) const {
    return interval_of(row).within(counted_);
  }

  /// The length of that part of an event on the host, less any pause in it.
  template <class Row>
  [[nodiscard]] Nanos counted_time(const Row& row) const {
    const Interval part = counted(row);
    return part.length() - paused_[row.rank].length_within(part);
  }

  /// How far two ranks' times may be off against each other, if that is known.
  [[nodiscard]] std::optional<Nanos> clock_error_between(Rank one, Rank other) const;

  /// Whose count of the messages stands, so that none is counted twice.
  [[nodiscard]] bool counted_by_receiver(Rank from, Rank to) const {
    const auto& processes = rows<timeline::Process>();
    return from >= 0 && to >= 0 && !processes[from].mpi_is_whole() && processes[to].mpi_is_whole();
  }

  /// With several ranks, one that shows no MPI most likely uses it where no wrapper sees.
  [[nodiscard]] bool knows_all_mpi_of(const timeline::Process& process) const {
    return process.mpi_is_whole() || process.without_mpi != 0 ||
           (process.mpi == record::SourceState::unused && selected_.size() == 1);
  }

  /// Says why a table of GPU work is empty, where it is.
  void explain_gpu_table(tables::Table& table, const std::string& what) const;
  void explain_need_of_gpu_events(tables::Table& table) const;
  void explain_mpi_table(tables::Table& table, const std::string& what) const;
  void explain_nccl_table(tables::Table& table, const std::string& what) const;
  void explain_range_table(tables::Table& table) const;

 private:
  void choose_window(const Selection& selection);
  void take_out_pauses();

  /// `blind_spot(process)` says what was not recorded there, or nothing.
  void explain(tables::Table& table, const std::string& what,
               record::SourceState timeline::Process::*source, const char* unused,
               const std::function<std::string(const timeline::Process&)>& blind_spot) const;

  const timeline::Timeline& timeline_;
  timeline::StringSet nccl_kernels_;
  std::vector<bool> selected_;
  Interval window_{};
  Interval counted_{};
  TimeSet judged_;
  std::vector<TimeSet> paused_;
  Nanos elapsed_ = 0;
  bool narrowed_;
  bool has_summaries_ = false;
};

/// The share of a fold's calls that fall into `interval`, taking them to be evenly spread.
double share_within(const timeline::MpiPoll& fold, Interval interval);

}  // namespace tcmpi::analyses
