#pragma once

#include <unordered_map>
#include <vector>

#include "records/recording.hpp"
#include "timeline/timeline.hpp"

namespace tcmpi::matching {

using timeline::RowId;

/// Finds, for the ids in one rank's records, their rows in the timeline.
class RankIndex {
 public:
  /// The recording's MPI calls stand in the timeline in the same order, from `first_call` on.
  RankIndex(const Recording& recording, RowId first_call);

  [[nodiscard]] const Recording& recording() const { return *recording_; }
  [[nodiscard]] Rank rank() const { return static_cast<Rank>(recording_->info.rank); }

  [[nodiscard]] RowId call(record::CallId id) const;
  [[nodiscard]] RowId communicator(std::uint32_t index) const;

  /// Null where the operation was never seen to end.
  [[nodiscard]] const record::MpiCompletion* completion(record::OperationId operation) const;

  [[nodiscard]] bool lost_records() const { return recording_->info.dropped_events > 0; }

  /// Whether nothing had been lost by the time that this call, which has a row, ended.
  [[nodiscard]] bool precedes_loss(RowId call) const;

  void set_communicator(std::uint32_t index, RowId row) { communicators_[index] = row; }

 private:
  const Recording* recording_;
  RowId first_call_;
  std::vector<std::pair<std::uint64_t, RowId>> calls_;
  std::vector<std::pair<std::uint64_t, RowId>> completions_;
  std::unordered_map<std::uint32_t, RowId> communicators_;
};

/// By rank: whether what it posted last may have gone without a record or a count, by choice.
std::vector<bool> ranks_that_stop_early(const timeline::Timeline& timeline);

/// Adds each communicator once, with its members, and tells the ranks their rows.
void match_communicators(std::vector<RankIndex>& ranks, timeline::Timeline& timeline);

}  // namespace tcmpi::matching
