// Sets the sends on each channel against the receives. Counts only rise, so what follows from them
// holds although the ranks were seen at different moments.
#pragma once

#include "status/communicators.hpp"

namespace tcmpi::status {

/// A receive's may have any_rank and any_tag.
struct Channel {
  const Communicator* communicator;
  Rank receiver;
  Rank sender;
  std::int32_t tag;

  auto operator<=>(const Channel&) const = default;  // NOLINT(modernize-use-nullptr): it has none
};

class Channels {
 public:
  Channels(const Job& job, const Communicators& communicators);

  /// Of a send, a receive or a probe. Nothing where its communicator or its peer is not known.
  [[nodiscard]] std::optional<Channel> of(const Process& process,
                                          const record::OpenOperation& operation) const;

  /// The messages that were sent and not yet received, and that a receive on `channel` could take.
  [[nodiscard]] std::int64_t unreceived(const Channel& channel) const;

  /// The open receives that could take a message on `channel`.
  [[nodiscard]] std::int64_t open_receives(const Channel& channel) const;

  /// The open receives on this very channel that take a message before `operation` does.
  [[nodiscard]] std::int64_t receives_before(const Channel& channel,
                                             const record::OpenOperation& operation) const;

  /// Whether all who could be at either end have counted every message.
  [[nodiscard]] bool is_counted(const Channel& channel) const;

  /// The tag of some message from that sender that has not been received.
  [[nodiscard]] std::optional<std::int32_t> other_tag(const Channel& channel) const;

 private:
  struct Flow {
    std::int64_t sent = 0;
    std::int64_t received = 0;
    std::int64_t open_sends = 0;
    bool sender_counts = false;
    bool receiver_counts = false;
  };

  void add(const Process& process);
  [[nodiscard]] bool counts_all(Rank rank, const Communicator& communicator) const;

  const Job& job_;
  const Communicators& communicators_;
  std::map<Channel, Flow> flows_;
  std::map<Channel, std::int64_t> unreceived_;  ///< under each wildcard too
  std::map<Channel, std::int64_t> open_receives_;
  std::map<Channel, std::vector<std::uint64_t>> posted_receives_;  ///< their numbers, sorted
  std::set<const Communicator*> counted_by_all_;
};

}  // namespace tcmpi::status
