#pragma once

#include "matching/rank_index.hpp"

namespace tcmpi::matching {

struct Channel {
  RowId communicator;
  Rank sender;
  Rank receiver;
  std::int32_t tag;
  record::Lane lane;

  auto operator<=>(const Channel&) const = default;  // NOLINT(modernize-use-nullptr): it has none
};

/// A send or a receive, or several that went by in a pause.
struct Half {
  Channel channel;
  record::OperationId order;
  RowId call;      ///< none in a pause
  RowId end_call;  ///< none where it was not seen to complete, or did so in a pause
  std::int64_t bytes;
  std::uint64_t count;
  bool ended;
  bool certain;

  [[nodiscard]] bool recorded() const { return call != timeline::no_row; }
};

struct Halves {
  std::vector<Half> sends;
  std::vector<Half> receives;
};

/// Sorted by channel, and within each in the order of posting.
Halves collect_halves(const std::vector<RankIndex>& ranks);

}  // namespace tcmpi::matching
