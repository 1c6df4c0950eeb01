#include "state/message_book.hpp"

#include <algorithm>

namespace tcmpi::state {
namespace {

using record::Direction;
using record::OperationKind;

constexpr std::size_t latest_operations = 1024;
constexpr std::size_t most_older_operations = 16'384;
constexpr std::uint64_t persistent_sequence = 1ULL << 63;

}  // namespace

void MessageBook::add(const record::Batch& batch) {
  for (const record::MpiPost& post : batch.rows<record::MpiPost>()) {
    if (post.lane != 0) continue;  // partitioned messages meet only their own kind
    const bool sends = post.direction == Direction::send;
    if (sends || post.completed != 0) {
      count(post.communicator, post.peer, post.tag, post.direction, 1);
    }
    if (post.completed != 0) continue;
    begin(post.operation, {.communicator = post.communicator,
                           .peer = post.peer,
                           .tag = post.tag,
                           .kind = sends ? OperationKind::send : OperationKind::receive});
  }
  for (const record::MpiSkipped& skipped : batch.rows<record::MpiSkipped>()) {
    if (skipped.lane != 0 || skipped.count == 0) continue;
    count(skipped.communicator, skipped.peer, skipped.tag, skipped.direction, skipped.count);
  }
  History* history = nullptr;
  std::uint32_t of = 0;
  for (const record::MpiCollective& part : batch.rows<record::MpiCollective>()) {
    if ((part.sequence & persistent_sequence) != 0) continue;
    if (history == nullptr || of != part.communicator)
      history = &histories_[of = part.communicator];
    (*history)[part.sequence % history->size()] = {.sequence = part.sequence,
                                                   .bytes = record::unknown_bytes,
                                                   .age = -1,
                                                   .communicator = part.communicator,
                                                   .root = part.root,
                                                   .function = part.function};
    if (part.completed != 0) continue;
    begin(part.operation, {.sequence = part.sequence,
                           .communicator = part.communicator,
                           .peer = part.root,
                           .function = part.function,
                           .kind = OperationKind::collective});
  }
  for (const record::MpiCompletion& completion : batch.rows<record::MpiCompletion>()) {
    end(completion);
  }
}

void MessageBook::begin(Serial serial, const record::OpenOperation& row) {
  latest_.resize(latest_operations);
  Entry& entry = latest_[serial % latest_operations];
  if (entry.stage == Stage::ended_before_its_post && entry.serial == serial) {
    if (row.kind == OperationKind::receive && entry.row.kind == OperationKind::receive) {
      count(row.communicator, entry.row.peer, entry.row.tag, Direction::receive, 1);
    }
    entry.stage = Stage::unused;
    return;
  }
  if (entry.stage == Stage::open) {
    has_all_operations_ = has_all_operations_ && older_.size() < most_older_operations;
    if (has_all_operations_) older_.emplace(entry.serial, entry.row);
  }
  entry = {row, serial, Stage::open};
}

void MessageBook::end(const record::MpiCompletion& completion) {
  const auto serial = static_cast<Serial>(completion.operation);
  // One that was freed may still take a message.
  const bool took_a_message = completion.outcome != record::Outcome::cancelled;
  const auto count_if_received = [&](const record::OpenOperation& row) {
    if (row.kind != OperationKind::receive || !took_a_message) return;
    has_all_operations_ = has_all_operations_ && completion.outcome == record::Outcome::done;
    count(row.communicator, completion.peer, completion.tag, Direction::receive, 1);
  };
  latest_.resize(latest_operations);
  Entry& entry = latest_[serial % latest_operations];
  if (entry.stage == Stage::open && entry.serial == serial) {
    entry.stage = Stage::unused;
    count_if_received(entry.row);
  } else if (const auto older = older_.extract(serial)) {
    count_if_received(older.mapped());
  } else if (entry.stage != Stage::open) {  // the thread that posted it may be read later
    entry = {{.peer = completion.peer,
              .tag = completion.tag,
              .kind = took_a_message ? OperationKind::receive : OperationKind::unknown},
             serial,
             Stage::ended_before_its_post};
  }
}

void MessageBook::count(std::uint32_t communicator, Rank peer, std::int32_t tag,
                        Direction direction, std::uint64_t messages) {
  const std::uint32_t hash = (communicator * 0x9e3779b9U + peer) * 0x85ebca6bU + tag * 0xc2b2ae35U +
                             static_cast<std::uint32_t>(direction) * 0x27d4eb2fU;
  for (std::size_t at = hash >> 16;; ++at) {
    record::ChannelCount& channel = channels_[at % channels_.size()];
    if (channel.count == 0) {
      has_all_channels_ = has_all_channels_ && 2 * channel_count_ < channels_.size();
      if (!has_all_channels_) return;
      ++channel_count_;
      channel = {messages, communicator, peer, tag, direction};
      return;
    }
    if (channel.peer == peer && channel.tag == tag && channel.communicator == communicator &&
        channel.direction == direction) {
      channel.count += messages;
      return;
    }
  }
}

const record::OpenOperation* MessageBook::find(Serial operation) const {
  if (latest_.empty()) return nullptr;
  const Entry& entry = latest_[operation % latest_operations];
  if (entry.stage == Stage::open && entry.serial == operation) return &entry.row;
  const auto older = older_.find(operation);
  return older != older_.end() ? &older->second : nullptr;
}

std::vector<MessageBook::Serial> MessageBook::open_operations() const {
  std::vector<Serial> open;
  for (const auto& older : older_) open.push_back(older.first);
  for (const Entry& entry : latest_) {
    if (entry.stage == Stage::open) open.push_back(entry.serial);
  }
  return open;
}

std::vector<record::ChannelCount> MessageBook::channels() const {
  std::vector<record::ChannelCount> used;
  for (const record::ChannelCount& channel : channels_) {
    if (channel.count != 0) used.push_back(channel);
  }
  return used;
}

std::vector<record::RecentCollective> MessageBook::recent_collectives(
    std::uint32_t communicator) const {
  std::vector<record::RecentCollective> recent;
  if (const auto history = histories_.find(communicator); history != histories_.end()) {
    for (const record::RecentCollective& collective : history->second) {
      if (collective.function != 0) recent.push_back(collective);
    }
  }
  return recent;
}

void MessageBook::keep_only(const std::vector<std::uint32_t>& communicators) {
  std::erase_if(histories_, [&](const auto& history) {
    return !std::binary_search(communicators.begin(), communicators.end(), history.first);
  });
}

}  // namespace tcmpi::state
