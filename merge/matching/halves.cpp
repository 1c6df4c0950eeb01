#include "matching/halves.hpp"

#include <algorithm>
#include <map>
#include <span>

namespace tcmpi::matching {
namespace {

using record::Direction;
using record::Outcome;
using timeline::no_row;

class RankHalves {
 public:
  RankHalves(const RankIndex& rank, Halves& halves)
      : rank_(rank), halves_(halves), first_receive_(halves.receives.size()) {}

  void collect() {
    for (const auto& post : rank_.recording().rows<record::MpiPost>()) add(post);
    for (const auto& skipped : rank_.recording().rows<record::MpiSkipped>()) add(skipped);
    doubt_receives_after_wildcards();
  }

 private:
  template <class Record>
  [[nodiscard]] Channel channel_of(const Record& row) const {
    const bool sends = row.direction == Direction::send;
    return {rank_.communicator(row.communicator), sends ? rank_.rank() : row.peer,
            sends ? row.peer : rank_.rank(), row.tag, row.lane};
  }

  void add(const record::MpiSkipped& skipped) {
    add(skipped.direction, {.channel = channel_of(skipped),
                            .order = skipped.operation,
                            .call = no_row,
                            .end_call = no_row,
                            .bytes = record::unknown_bytes,
                            .count = skipped.count,
                            .ended = true,
                            .certain = !rank_.lost_records()});
  }

  void add(const record::MpiPost& post) {
    const record::MpiCompletion* end =
        post.completed != 0 ? nullptr : rank_.completion(post.operation);
    const RowId call = rank_.call(post.call);
    if ((call == no_row && post.call != record::unrecorded_call) ||
        (end != nullptr && end->outcome == Outcome::cancelled)) {
      return;
    }
    Half half{.channel = channel_of(post),
              .order = post.operation,
              .call = call,
              .end_call = post.completed != 0 ? call : no_row,
              .bytes = post.bytes,
              .count = 1,
              .ended = post.completed != 0,
              .certain = call != no_row ? rank_.precedes_loss(call) : !rank_.lost_records()};
    if (end != nullptr && end->outcome == Outcome::done) {
      half.ended = true;
      half.end_call = rank_.call(end->call);
      half.bytes = end->bytes;
      half.channel.tag = end->tag;
      if (post.direction == Direction::receive) half.channel.sender = end->peer;
    } else if (post.direction == Direction::receive && !half.ended && rank_.lost_records()) {
      half.certain = false;  // what was lost may have been its cancellation
    }
    add(post.direction, half);
  }

  void add(Direction direction, Half half) {
    if (half.channel.communicator == no_row) half.certain = false;
    if (direction == Direction::send) {
      halves_.sends.push_back(half);
    } else if (half.channel.sender == any_rank || half.channel.tag == record::any_tag) {
      // A count stands at the end of its pause, which is as good as anywhere in it.
      auto& earliest = open_wildcards_.try_emplace(half.channel, half.order).first->second;
      earliest = std::min(earliest, half.order);
    } else {
      halves_.receives.push_back(half);
    }
  }

  /// One that was never seen to end may have taken a message from any channel that it fits.
  void doubt_receives_after_wildcards() {
    if (open_wildcards_.empty()) return;
    for (Half& receive : std::span(halves_.receives).subspan(first_receive_)) {
      for (const Rank sender : {receive.channel.sender, any_rank}) {
        for (const std::int32_t tag : {receive.channel.tag, record::any_tag}) {
          Channel fitting = receive.channel;
          fitting.sender = sender;
          fitting.tag = tag;
          const auto found = open_wildcards_.find(fitting);
          if (found != open_wildcards_.end() && found->second < receive.order) {
            receive.certain = false;
          }
        }
      }
    }
  }

  const RankIndex& rank_;
  Halves& halves_;
  std::size_t first_receive_;
  std::map<Channel, record::OperationId> open_wildcards_;
};

}  // namespace

Halves collect_halves(const std::vector<RankIndex>& ranks) {
  Halves halves;
  for (const RankIndex& rank : ranks) RankHalves(rank, halves).collect();
  for (auto* side : {&halves.sends, &halves.receives}) {
    std::sort(side->begin(), side->end(), [](const Half& a, const Half& b) {
      return std::tie(a.channel, a.order) < std::tie(b.channel, b.order);
    });
  }
  return halves;
}

}  // namespace tcmpi::matching
