// Puts communicators together from each rank's own place in them.
#pragma once

#include <deque>
#include <set>
#include <span>

#include "status/job.hpp"

namespace tcmpi::status {

struct Member {
  const Process* process;
  record::CommunicatorState place;
  std::uint64_t entered;  ///< the collectives that it has come to
};

struct Communicator {
  std::uint64_t id = 0;
  record::GroupKind kind{};
  std::int64_t size = 0;  ///< of both groups
  bool inter = false;
  std::vector<Member> members;  ///< those that were seen, the one furthest behind first
  std::map<std::pair<Rank, std::int32_t>, Rank> ranks;  ///< by leader and position

  [[nodiscard]] bool is_nccl() const { return kind == record::GroupKind::nccl; }
  [[nodiscard]] bool is_world() const { return id == 1 && !is_nccl(); }

  /// The members that have not come to this collective.
  [[nodiscard]] std::span<const Member> absent_from(std::uint64_t sequence) const;

  /// Whom the member at `own` means by `position`, or no_rank.
  [[nodiscard]] Rank rank_at(const record::CommunicatorState& own, std::int32_t position) const;
};

class Communicators {
 public:
  struct Place {
    const Communicator* communicator;
    const record::CommunicatorState* own;
  };

  explicit Communicators(const Job& job);
  Communicators(const Communicators&) = delete;
  Communicators& operator=(const Communicators&) = delete;

  [[nodiscard]] const std::deque<Communicator>& all() const { return all_; }

  /// Stands for MPI_Finalize, as its only collective.
  [[nodiscard]] const Communicator& finalize() const { return finalize_; }

  /// Null pointers for one that is no longer shown, or whose making was not seen.
  [[nodiscard]] Place find(const Process& process, std::uint32_t index) const;

  [[nodiscard]] bool is_member(const Process& process, const Communicator& communicator) const;

  /// The peer or root of an operation, or one of the markers.
  [[nodiscard]] Rank peer_of(const Process& process, const record::OpenOperation& operation) const;

 private:
  std::deque<Communicator> all_;
  Communicator finalize_;
  std::map<std::pair<Rank, std::uint32_t>, Place> places_;
  std::set<std::pair<Rank, const Communicator*>> memberships_;
};

}  // namespace tcmpi::status
