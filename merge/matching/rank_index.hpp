#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "base/flat_map.hpp"
#include "matching/id_index.hpp"
#include "records/recording.hpp"
#include "timeline/timeline.hpp"

namespace tcmpi::matching {

using timeline::RowId;

/// Finds, for the ids in one rank's records, their rows in a timeline of that rank alone.
class RankIndex {
 public:
  /// `own` has the recording's MPI calls in the same order, and gets its communicators.
  RankIndex(const Recording& recording, timeline::Timeline& own);

  [[nodiscard]] const Recording& recording() const { return recording_; }
  [[nodiscard]] Rank rank() const { return static_cast<Rank>(recording_.info.rank); }

  [[nodiscard]] RowId call(record::CallId id) const {
    return id == record::unrecorded_call ? timeline::no_row : calls_.find(id);
  }

  [[nodiscard]] const timeline::MpiCall& call_at(RowId row) const { return call_rows_[row]; }

  /// From the start of one call to the end of another, or else to its own.
  template <class Row>
  [[nodiscard]] Row spanning(Row row, RowId end_call) const {
    row.start = call_at(row.call).start;
    const Nanos end = end_of(call_at(end_call != timeline::no_row ? end_call : row.call));
    row.duration = std::max<Nanos>(0, end - row.start);
    return row;
  }

  [[nodiscard]] RowId communicator(std::uint32_t index) const {
    return communicators_[{index}].value_or(timeline::no_row);
  }

  /// Null where the operation was never seen to end.
  [[nodiscard]] const record::MpiCompletion* completion(record::OperationId operation) const {
    const RowId row = completions_.find(operation);
    return row == timeline::no_row ? nullptr : &recording_.rows<record::MpiCompletion>()[row];
  }

  [[nodiscard]] bool has_several_threads() const { return has_several_threads_; }
  [[nodiscard]] bool lost_records() const { return recording_.info.dropped_events > 0; }

  /// Whether nothing had been lost by the time that this call, which has a row, ended.
  [[nodiscard]] bool precedes_loss(RowId call) const {
    const record::MpiCall& row = recording_.rows<record::MpiCall>()[call];
    return !lost_records() || raw(row.start + row.duration) < recording_.info.first_drop;
  }

 private:
  const Recording& recording_;
  const std::vector<timeline::MpiCall>& call_rows_;
  bool has_several_threads_ = false;
  IdIndex calls_;
  IdIndex completions_;
  mutable FlatMap<std::tuple<std::uint32_t>, std::optional<RowId>> communicators_;
};

/// Adds each communicator to a timeline once.
class CommunicatorIndex {
 public:
  RowId row_of(const timeline::Communicator& communicator, timeline::Timeline& timeline);

 private:
  std::unordered_map<std::uint64_t, RowId> rows_;
};

/// By rank: whether what it posted last may have gone without a record or a count, by choice.
std::vector<bool> ranks_that_stop_early(const timeline::Timeline& timeline);

}  // namespace tcmpi::matching
