#include "status/channels.hpp"

#include <algorithm>

namespace tcmpi::status {
namespace {

using record::any_tag;
using record::OperationKind;

constexpr std::uint64_t largest_count = 1ULL << 36;  // so that a damaged file's sums stay in range

std::array<Channel, 4> with_wildcards(const Channel& channel) {
  const auto [communicator, receiver, sender, tag] = channel;
  return {channel, Channel{communicator, receiver, any_rank, tag},
          Channel{communicator, receiver, sender, any_tag},
          Channel{communicator, receiver, any_rank, any_tag}};
}

std::int64_t count_in(const std::map<Channel, std::int64_t>& counts, const Channel& channel) {
  const auto found = counts.find(channel);
  return found != counts.end() ? found->second : 0;
}

}  // namespace

Channels::Channels(const Job& job, const Communicators& communicators)
    : job_(job), communicators_(communicators) {
  for (const Process& process : job.processes) add(process);
  for (auto& posted : posted_receives_) std::ranges::sort(posted.second);
  for (const auto& [channel, flow] : flows_) {
    // Without both counts, only the sends that are still open say anything.
    const std::int64_t surplus = is_counted(channel) ? flow.sent - flow.received : flow.open_sends;
    if (surplus <= 0) continue;
    for (const Channel& taker : with_wildcards(channel)) unreceived_[taker] += surplus;
  }
  for (const Communicator& communicator : communicators.all()) {
    if (std::ssize(communicator.members) >= communicator.size &&
        std::ranges::all_of(communicator.members, [&](const Member& member) {
          return counts_all(member.process->rank(), communicator);
        })) {
      counted_by_all_.insert(&communicator);
    }
  }
}

void Channels::add(const Process& process) {
  for (const record::ChannelCount& row : process.rows<record::ChannelCount>()) {
    const Communicator* communicator = communicators_.find(process, row.communicator).communicator;
    if (communicator == nullptr || row.peer < 0) continue;
    const auto count = static_cast<std::int64_t>(std::min(row.count, largest_count));
    if (row.direction == record::Direction::send) {
      Flow& flow = flows_[{communicator, row.peer, process.rank(), row.tag}];
      flow.sent = count;
      flow.sender_counts = true;
    } else {
      Flow& flow = flows_[{communicator, process.rank(), row.peer, row.tag}];
      flow.received = count;
      flow.receiver_counts = true;
    }
  }
  for (const record::OpenOperation& operation : process.rows<record::OpenOperation>()) {
    const std::optional<Channel> channel = of(process, operation);
    if (!channel) continue;
    if (operation.kind == OperationKind::receive) {
      ++open_receives_[*channel];
      if (operation.posted != 0) posted_receives_[*channel].push_back(operation.sequence);
    }
    if (operation.kind != OperationKind::send) continue;
    Flow& flow = flows_[*channel];
    ++flow.open_sends;
    if (operation.posted == 0) ++flow.sent;
  }
}

std::optional<Channel> Channels::of(const Process& process,
                                    const record::OpenOperation& operation) const {
  const Communicator* communicator =
      communicators_.find(process, operation.communicator).communicator;
  const Rank peer = communicators_.peer_of(process, operation);
  if (communicator == nullptr) return std::nullopt;
  if (operation.kind == OperationKind::send && peer >= 0) {
    return Channel{communicator, peer, process.rank(), operation.tag};
  }
  const bool takes =
      operation.kind == OperationKind::receive || operation.kind == OperationKind::probe;
  if (!takes || (peer < 0 && peer != any_rank)) return std::nullopt;
  return Channel{communicator, process.rank(), peer, operation.tag};
}

std::int64_t Channels::unreceived(const Channel& channel) const {
  return count_in(unreceived_, channel);
}

std::int64_t Channels::open_receives(const Channel& channel) const {
  std::int64_t count = 0;
  for (const Channel& taker : with_wildcards(channel)) count += count_in(open_receives_, taker);
  return count;
}

std::int64_t Channels::receives_before(const Channel& channel,
                                       const record::OpenOperation& operation) const {
  const auto found = posted_receives_.find(channel);
  if (found == posted_receives_.end()) return 0;
  const std::vector<std::uint64_t>& posted = found->second;
  if (operation.posted == 0) return std::ssize(posted);
  return std::ranges::lower_bound(posted, operation.sequence) - posted.begin();
}

bool Channels::counts_all(Rank rank, const Communicator& communicator) const {
  const Process* process = job_.find(rank);
  return process != nullptr && process->state().messages_known != 0 &&
         process->state().all_channels != 0 && communicators_.is_member(*process, communicator);
}

bool Channels::is_counted(const Channel& channel) const {
  if (channel.sender == any_rank) return counted_by_all_.contains(channel.communicator);
  const auto found = flows_.find(channel);
  const Flow flow = found != flows_.end() ? found->second : Flow{};
  return (flow.sender_counts || counts_all(channel.sender, *channel.communicator)) &&
         (flow.receiver_counts || counts_all(channel.receiver, *channel.communicator));
}

std::optional<std::int32_t> Channels::other_tag(const Channel& channel) const {
  const auto next = unreceived_.upper_bound(with_wildcards(channel)[2]);
  if (next == unreceived_.end()) return std::nullopt;
  const Channel& other = next->first;
  if (other.tag == channel.tag || with_wildcards(other)[2] != with_wildcards(channel)[2]) {
    return std::nullopt;
  }
  return other.tag;
}

}  // namespace tcmpi::status
