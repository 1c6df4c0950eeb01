#pragma once

#include "matching/rank_index.hpp"

namespace tcmpi::matching {

/// A buffer of MPI's, and the message, collective's part or one-sided call that it is an end of.
struct LinkedBuffer {
  const record::MpiBuffer* seen;
  timeline::Buffer row;  ///< still without its device and its staging
  std::int64_t bytes;
  RowId call;  ///< the one that posted a send, or that completed a receive; none if none did
};

/// Gathers those while the matching makes the rows that they belong to.
class BufferLinks {
 public:
  /// The recording must outlive this.
  void add_rank(const Recording& recording);

  /// Each takes the row that has just been added.
  void link(RowId id, const timeline::Message& message, record::Direction end,
            record::OperationId operation);
  void link(RowId id, const timeline::CollectivePart& part, record::OperationId operation);
  void link(RowId id, const timeline::OneSided& access, record::CallId call);

  [[nodiscard]] std::vector<LinkedBuffer> take(Rank rank);

 private:
  struct OfRank {
    std::vector<const record::MpiBuffer*> sorted;
    std::vector<LinkedBuffer> linked;
  };

  /// `wanted` has a direction, and an operation or else a call.
  void add(const record::MpiBuffer& wanted, timeline::Buffer row, std::int64_t bytes, RowId call);

  std::vector<OfRank> ranks_;  ///< up to the last that has any
};

}  // namespace tcmpi::matching
