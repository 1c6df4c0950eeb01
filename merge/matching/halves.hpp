#pragma once

#include "matching/rank_index.hpp"

namespace tcmpi::matching {

/// A send or a receive, or several that went by in a pause. Calls count from the rank's first.
struct Half {
  record::OperationId order;
  RowId call;      ///< none in a pause
  RowId end_call;  ///< none where it was not seen to complete, or did so in a pause
  Nanos time;      ///< the end of a receive's `end_call`, or else the start of `call`
  std::int64_t bytes;
  std::uint64_t count;
  std::int32_t tag;
  record::Lane lane;
  bool ended : 1;
  bool certain : 1;
  bool races : 1;  ///< another thread was still posting the one before it

  [[nodiscard]] bool recorded() const { return call != timeline::no_row; }
  [[nodiscard]] auto channel() const { return std::pair(tag, lane); }
};

/// The halves that go from one rank to another in one communicator.
struct Route {
  RowId communicator;
  Rank sender;
  Rank receiver;
  std::size_t halves;

  [[nodiscard]] auto key() const { return std::tuple(communicator, sender, receiver); }
};

/// Route after route, within each by tag and lane, and then in the order of posting.
struct Side {
  std::vector<Route> routes;
  std::vector<Half> halves;
};

/// One rank's.
struct Halves {
  Side sends;
  Side receives;
};

Halves collect_halves(const RankIndex& rank);

}  // namespace tcmpi::matching
