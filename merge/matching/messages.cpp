#include "matching/messages.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

namespace tcmpi::matching {
namespace {

using record::Direction;
using record::Outcome;
using timeline::MessageState;
using timeline::no_row;

struct Channel {
  RowId communicator;
  Rank sender;
  Rank receiver;
  std::int32_t tag;

  auto operator<=>(const Channel&) const = default;  // NOLINT(modernize-use-nullptr): it has none
};

/// A send or a receive.
struct Half {
  Channel channel;
  record::OperationId order;
  RowId call;
  RowId end_call;  ///< none where it was not seen to complete
  std::int64_t bytes;
  bool certain;
};

struct Halves {
  std::vector<Half> sends;
  std::vector<Half> receives;
};

/// A wildcard receive that was never seen to end may have taken a message from any channel it fits.
void doubt_receives_after(const std::map<Channel, record::OperationId>& wildcards,
                          std::span<Half> receives) {
  if (wildcards.empty()) return;
  for (Half& receive : receives) {
    for (const Rank sender : {receive.channel.sender, any_rank}) {
      for (const std::int32_t tag : {receive.channel.tag, record::any_tag}) {
        const auto found =
            wildcards.find({receive.channel.communicator, sender, receive.channel.receiver, tag});
        if (found != wildcards.end() && found->second < receive.order) receive.certain = false;
      }
    }
  }
}

void collect_halves(const RankIndex& rank, Halves& halves) {
  const std::size_t first_receive = halves.receives.size();
  std::map<Channel, record::OperationId> open_wildcards;
  for (const record::MpiPost& post : rank.recording().rows<record::MpiPost>()) {
    const record::MpiCompletion* end =
        post.completed != 0 ? nullptr : rank.completion(post.operation);
    const RowId call = rank.call(post.call);
    if (call == no_row || (end != nullptr && end->outcome == Outcome::cancelled)) continue;
    const bool ended = end != nullptr && end->outcome == Outcome::done;
    Half half{.channel = {rank.communicator(post.communicator), rank.rank(), post.peer, post.tag},
              .order = post.operation,
              .call = call,
              .end_call = post.completed != 0 ? call : no_row,
              .bytes = post.bytes,
              .certain = rank.precedes_loss(call)};
    if (ended) half.end_call = rank.call(end->call);
    if (half.channel.communicator == no_row) half.certain = false;
    if (post.direction == Direction::send) {
      halves.sends.push_back(half);
      continue;
    }

    std::swap(half.channel.sender, half.channel.receiver);
    if (ended) {
      half.channel.sender = end->peer;
      half.channel.tag = end->tag;
      half.bytes = end->bytes;
    } else if (post.completed == 0 && rank.lost_records()) {
      half.certain = false;  // what was lost may have been its cancellation
    }
    if (half.channel.sender == any_rank || half.channel.tag == record::any_tag) {
      auto& earliest = open_wildcards.try_emplace(half.channel, half.order).first->second;
      earliest = std::min(earliest, half.order);
    } else {
      halves.receives.push_back(half);
    }
  }
  doubt_receives_after(open_wildcards, std::span(halves.receives).subspan(first_receive));
}

class Matcher {
 public:
  explicit Matcher(timeline::Timeline& timeline) : timeline_(timeline) {}

  void match_channel(std::span<const Half> sends, std::span<const Half> receives) {
    std::size_t matched = 0;
    for (; matched < std::min(sends.size(), receives.size()); ++matched) {
      if (!belong_together(sends[matched], receives[matched])) break;
      add(&sends[matched], &receives[matched], MessageState::matched);
    }
    for (const Half& send : sends.subspan(matched)) add(&send, nullptr, MessageState::only_sent);
    for (const Half& receive : receives.subspan(matched)) {
      if (receive.end_call != no_row) add(nullptr, &receive, MessageState::only_received);
    }
  }

 private:
  /// Sizes that differ mean that a message went by unseen, for instance from Fortran.
  [[nodiscard]] bool belong_together(const Half& send, const Half& receive) const {
    if (!send.certain || !receive.certain) return false;
    return receive.end_call == no_row || receive.bytes == send.bytes ||
           timeline_.rows<timeline::MpiCall>()[receive.end_call].ending == record::CallEnd::failed;
  }

  void add(const Half* send, const Half* receive, MessageState state) {
    const Half& known = send != nullptr ? *send : *receive;
    const auto in_run = [&](Rank rank) {
      return rank < std::ssize(timeline_.rows<timeline::Process>()) ? rank : no_rank;
    };
    timeline_.add(
        timeline::Message{.bytes = known.bytes,
                          .send_call = send != nullptr ? send->call : no_row,
                          .send_end_call = send != nullptr ? send->end_call : no_row,
                          .receive_call = receive != nullptr ? receive->call : no_row,
                          .receive_end_call = receive != nullptr ? receive->end_call : no_row,
                          .communicator = known.channel.communicator,
                          .sender = in_run(known.channel.sender),
                          .receiver = in_run(known.channel.receiver),
                          .tag = known.channel.tag,
                          .state = state});
  }

  timeline::Timeline& timeline_;
};

/// Removes the halves of `channel` from the front of `rest`.
std::span<const Half> take_channel(std::span<const Half>& rest, const Channel& channel) {
  std::size_t count = 0;
  while (count < rest.size() && rest[count].channel == channel) ++count;
  return std::exchange(rest, rest.subspan(count)).first(count);
}

}  // namespace

void match_messages(const std::vector<RankIndex>& ranks, timeline::Timeline& timeline) {
  Halves halves;
  for (const RankIndex& rank : ranks) collect_halves(rank, halves);
  for (auto* side : {&halves.sends, &halves.receives}) {
    std::sort(side->begin(), side->end(), [](const Half& a, const Half& b) {
      return std::tie(a.channel, a.order) < std::tie(b.channel, b.order);
    });
  }
  timeline.rows<timeline::Message>().reserve(halves.sends.size());
  Matcher matcher(timeline);
  std::span<const Half> sends = halves.sends;
  std::span<const Half> receives = halves.receives;
  while (!sends.empty() || !receives.empty()) {
    const bool send_first =
        receives.empty() || (!sends.empty() && sends.front().channel < receives.front().channel);
    const Channel channel = (send_first ? sends : receives).front().channel;
    matcher.match_channel(take_channel(sends, channel), take_channel(receives, channel));
  }
}

}  // namespace tcmpi::matching
