#pragma once

#include <functional>
#include <optional>

#include "analyses/intervals.hpp"
#include "tables/table.hpp"
#include "timeline/timeline.hpp"

namespace tcmpi::analyses {

/// What the user has narrowed the report to.
struct Selection {
  std::optional<Nanos> from;
  std::optional<Nanos> to;
  std::vector<int> ranks;  ///< empty for all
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

  /// T, over which efficiencies and the breakdown by rank are taken.
  [[nodiscard]] Interval window() const { return window_; }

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

  /// With several ranks, one that shows no MPI most likely uses it where no wrapper sees.
  [[nodiscard]] bool knows_all_mpi_of(const timeline::Process& process) const {
    return process.mpi_is_whole() ||
           (process.mpi == record::SourceState::unused && selected_.size() == 1);
  }

  /// Says why a table of GPU work is empty, where it is.
  void explain_gpu_table(tables::Table& table, const std::string& what) const;
  void explain_mpi_table(tables::Table& table, const std::string& what) const;
  void explain_range_table(tables::Table& table) const;

 private:
  /// `blind_spot(process)` says what was not recorded there, or nothing.
  void explain(tables::Table& table, const std::string& what,
               record::SourceState timeline::Process::*source, const char* unused,
               const std::function<std::string(const timeline::Process&)>& blind_spot) const;

  const timeline::Timeline& timeline_;
  std::vector<bool> selected_;
  Interval window_{};
  Interval counted_{};
  bool narrowed_;
};

/// The share of a fold's calls that fall into `interval`, taking them to be evenly spread.
double share_within(const timeline::MpiPoll& fold, Interval interval);

}  // namespace tcmpi::analyses
