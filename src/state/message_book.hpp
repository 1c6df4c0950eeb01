#pragma once

#include <array>
#include <map>
#include <unordered_map>
#include <vector>

#include "records/batch.hpp"

namespace tcmpi::state {

/// Follows a process's MPI records, in bounded memory: which operations are open, how many
/// messages each channel has had, and each communicator's latest collectives.
class MessageBook {
 public:
  /// The low half of an operation's id.
  using Serial = std::uint32_t;

  void add(const record::Batch& batch);

  /// Null for one that has ended, or was never recorded. Its `function` is the process's string.
  [[nodiscard]] const record::OpenOperation* find(Serial operation) const;
  [[nodiscard]] std::vector<Serial> open_operations() const;

  [[nodiscard]] std::vector<record::ChannelCount> channels() const;
  /// False once a channel has found no room. Those that did are still counted exactly.
  [[nodiscard]] bool has_all_channels() const { return has_all_channels_; }
  [[nodiscard]] bool has_all_operations() const { return has_all_operations_; }

  [[nodiscard]] std::vector<record::RecentCollective> recent_collectives(
      std::uint32_t communicator) const;

  /// Forgets the collectives of all others. `communicators` is sorted.
  void keep_only(const std::vector<std::uint32_t>& communicators);

 private:
  enum class Stage : std::uint8_t { unused, open, ended_before_its_post };

  struct Entry {
    record::OpenOperation row;
    Serial serial = 0;
    Stage stage = Stage::unused;
  };

  using History = std::array<record::RecentCollective, 8>;

  void begin(Serial serial, const record::OpenOperation& row);
  void end(const record::MpiCompletion& completion);
  void count(std::uint32_t communicator, Rank peer, std::int32_t tag, record::Direction direction,
             std::uint64_t messages);

  std::vector<Entry> latest_;  ///< by serial, as most operations end soon
  std::map<Serial, record::OpenOperation> older_;
  std::array<record::ChannelCount, 512> channels_{};  ///< a hash table; unused where `count` is 0
  std::size_t channel_count_ = 0;
  std::unordered_map<std::uint32_t, History> histories_;
  bool has_all_channels_ = true;
  bool has_all_operations_ = true;
};

}  // namespace tcmpi::state
