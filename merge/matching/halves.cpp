#include "matching/halves.hpp"

#include <algorithm>
#include <map>
#include <span>

namespace tcmpi::matching {
namespace {

using record::Direction;
using record::Outcome;
using timeline::no_row;

/// Within one rank and one direction.
struct Channel {
  RowId communicator;
  Rank peer;
  std::int32_t tag;
  record::Lane lane;

  using Key = std::tuple<RowId, Rank, std::int32_t, record::Lane>;
  [[nodiscard]] Key key() const { return {communicator, peer, tag, lane}; }
};

/// Takes halves as they come, and gives them by channel.
class SideBuilder {
 public:
  explicit SideBuilder(std::size_t expected) {
    halves_.reserve(expected);
    channel_of_half_.reserve(expected);
  }

  [[gnu::always_inline]] void add(const Channel& channel, const Half& half) {
    const std::size_t position = sizes_.position_of(channel.key());
    ++sizes_.begin()[static_cast<std::ptrdiff_t>(position)].second;
    channel_of_half_.push_back(static_cast<std::uint32_t>(position));
    halves_.push_back(half);
    halves_.back().tag = channel.tag;
    halves_.back().lane = channel.lane;
  }

  /// Calls `finish(channel, halves)` for each channel.
  template <class Finish>
  Side build(Rank rank, Direction direction, Finish finish) {
    std::vector<std::tuple<Channel::Key, std::size_t, std::size_t>> channels;
    for (const auto& [key, size] : sizes_) channels.emplace_back(key, size, channels.size());
    std::sort(channels.begin(), channels.end());
    Side side{{}, std::vector<Half>(halves_.size())};
    std::vector<Half*> next(channels.size());
    Half* place = side.halves.data();
    for (const auto& [key, size, position] : channels) {
      next[position] = std::exchange(place, place + size);
    }
    for (std::size_t half = 0; half < halves_.size(); ++half) {
      *next[channel_of_half_[half]]++ = halves_[half];
    }
    for (const auto& [key, size, position] : channels) {
      const auto [communicator, peer, tag, lane] = key;
      finish(Channel{communicator, peer, tag, lane}, std::span(next[position] - size, size));
      const bool sends = direction == Direction::send;
      const Route route{communicator, sends ? rank : peer, sends ? peer : rank, 0};
      if (side.routes.empty() || side.routes.back().key() != route.key()) {
        side.routes.push_back(route);
      }
      side.routes.back().halves += size;
    }
    return side;
  }

 private:
  FlatMap<Channel::Key, std::size_t> sizes_;
  std::vector<Half> halves_;
  std::vector<std::uint32_t> channel_of_half_;
};

class RankHalves {
 public:
  explicit RankHalves(const RankIndex& rank)
      : rank_(rank), sends_(posts().size()), receives_(posts().size()) {}

  Halves collect() {
    for (const record::MpiPost& post : posts()) add(post);
    for (const auto& skipped : rank_.recording().rows<record::MpiSkipped>()) add(skipped);
    return {sends_.build(rank_.rank(), Direction::send,
                         [&](const Channel&, std::span<Half> sends) { put_in_order(sends); }),
            receives_.build(rank_.rank(), Direction::receive,
                            [&](const Channel& channel, std::span<Half> receives) {
                              put_in_order(receives);
                              doubt_after_wildcards(channel, receives);
                            })};
  }

 private:
  [[nodiscard]] const std::vector<record::MpiPost>& posts() const {
    return rank_.recording().rows<record::MpiPost>();
  }

  template <class Record>
  [[nodiscard]] Channel channel_of(const Record& row) const {
    return {rank_.communicator(row.communicator), row.peer, row.tag, row.lane};
  }

  void add(const record::MpiSkipped& skipped) {
    Half half{};
    half.order = skipped.operation;
    half.call = half.end_call = no_row;
    half.bytes = record::unknown_bytes;
    half.count = skipped.count;
    half.ended = true;
    half.certain = !rank_.lost_records();
    add(skipped.direction, channel_of(skipped), half);
  }

  void add(const record::MpiPost& post) {
    const record::MpiCompletion* end =
        post.completed != 0 ? nullptr : rank_.completion(post.operation);
    const RowId call = rank_.call(post.call);
    if ((call == no_row && post.call != record::unrecorded_call) ||
        (end != nullptr && end->outcome == Outcome::cancelled)) {
      return;
    }
    const bool receives = post.direction != Direction::send;
    Channel channel = channel_of(post);
    Half half{};
    half.order = post.operation;
    half.call = call;
    half.end_call = post.completed != 0 ? call : no_row;
    half.bytes = post.bytes;
    half.count = 1;
    half.ended = post.completed != 0;
    half.certain = call != no_row ? rank_.precedes_loss(call) : !rank_.lost_records();
    if (end != nullptr && end->outcome == Outcome::done) {
      half.ended = true;
      half.end_call = rank_.call(end->call);
      half.bytes = end->bytes;
      channel.tag = end->tag;
      if (receives) channel.peer = end->peer;
    } else if (receives && !half.ended && rank_.lost_records()) {
      half.certain = false;  // what was lost may have been its cancellation
    }
    if (receives && half.end_call != no_row) {
      half.time = end_of(rank_.call_at(half.end_call));
    } else if (call != no_row) {
      half.time = rank_.call_at(call).start;
    }
    add(post.direction, channel, half);
  }

  /// Inlined, so that the half stays in registers.
  [[gnu::always_inline]] void add(Direction direction, const Channel& channel, Half& half) {
    if (channel.communicator == no_row) half.certain = false;
    if (direction == Direction::send) {
      sends_.add(channel, half);
    } else if (channel.peer == any_rank || channel.tag == record::any_tag) {
      // A count stands at the end of its pause, which is as good as anywhere in it.
      auto& earliest = open_wildcards_.try_emplace(channel.key(), half.order).first->second;
      earliest = std::min(earliest, half.order);
    } else {
      receives_.add(channel, half);
    }
  }

  void put_in_order(std::span<Half> halves) const {
    sort_mostly_sorted(halves, [](const Half& a, const Half& b) { return a.order < b.order; });
    if (!rank_.has_several_threads()) return;
    for (std::size_t at = 1; at < halves.size(); ++at) {
      if (!halves[at - 1].recorded() || !halves[at].recorded()) continue;
      const timeline::MpiCall& earlier = rank_.call_at(halves[at - 1].call);
      const timeline::MpiCall& later = rank_.call_at(halves[at].call);
      halves[at].races = earlier.thread != later.thread && later.start < end_of(earlier);
    }
  }

  /// One that was never seen to end may have taken a message from any channel that it fits.
  void doubt_after_wildcards(const Channel& channel, std::span<Half> receives) const {
    if (open_wildcards_.empty()) return;
    for (const Rank sender : {channel.peer, any_rank}) {
      for (const std::int32_t tag : {channel.tag, record::any_tag}) {
        const auto found = open_wildcards_.find({channel.communicator, sender, tag, channel.lane});
        if (found == open_wildcards_.end()) continue;
        for (Half& receive : receives) {
          if (found->second < receive.order) receive.certain = false;
        }
      }
    }
  }

  const RankIndex& rank_;
  SideBuilder sends_;
  SideBuilder receives_;
  std::map<Channel::Key, record::OperationId> open_wildcards_;
};

}  // namespace

Halves collect_halves(const RankIndex& rank) { return RankHalves(rank).collect(); }

}  // namespace tcmpi::matching
