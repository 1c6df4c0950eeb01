#include "matching/messages.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "paging/paging.hpp"

namespace tcmpi::matching {
namespace {

using timeline::MessageState;
using timeline::no_row;

using Queue = std::span<Half>;

/// One end of a route.
struct RouteEnd {
  Route route{};
  Queue halves{};
  RowId first_call = 0;

  [[nodiscard]] RowId row_of(RowId call) const { return call != no_row ? first_call + call : call; }
};

/// Removes the halves of one tag and lane from the front of `rest`.
Queue take_channel(Queue& rest, const Half& sample) {
  std::size_t count = 0;
  while (count < rest.size() && rest[count].channel() == sample.channel()) ++count;
  return std::exchange(rest, rest.subspan(count)).first(count);
}

class Matcher {
 public:
  Matcher(BufferLinks& buffers, timeline::Timeline& timeline)
      : buffers_(buffers),
        timeline_(timeline),
        calls_(timeline.rows<timeline::MpiCall>()),
        stops_early_(ranks_that_stop_early(timeline)) {}

  /// One of the ends may be empty.
  void match_route(const Route& route, const RouteEnd& from, const RouteEnd& to) {
    route_ = route;
    from_ = from;
    to_ = to;
    Queue& sends = from_.halves;
    Queue& receives = to_.halves;
    while (!sends.empty() || !receives.empty()) {
      const bool send_first =
          receives.empty() || (!sends.empty() && sends[0].channel() < receives[0].channel());
      const Half sample = (send_first ? sends : receives)[0];
      match_channel(take_channel(sends, sample), take_channel(receives, sample));
    }
  }

 private:
  void match_channel(Queue sends, Queue receives) {
    if (threads_race(sends) || threads_race(receives)) order_by_size_and_time(sends, receives);
    while (!sends.empty() && !receives.empty() && belong_together(sends[0], receives[0])) {
      add_pair(sends[0], receives[0]);
      const std::uint64_t count = std::min(sends[0].count, receives[0].count);
      for (Queue* side : {&sends, &receives}) {
        if (side->front().count == count) {
          *side = side->subspan(1);  // unchanged, so that its page need not be written out
        } else {
          side->front().count -= count;
        }
      }
    }
    const bool receiver_stopped = receives.empty() && stops_early(route_.receiver);
    const bool sender_stopped = sends.empty() && stops_early(route_.sender);
    for (const Half& send : sends) {
      if (!send.recorded()) continue;
      add(&send, nullptr,
          receiver_stopped ? MessageState::receive_unrecorded : MessageState::only_sent);
    }
    for (const Half& receive : receives) {
      if (!receive.recorded() || !receive.ended) continue;
      add(nullptr, &receive,
          sender_stopped ? MessageState::send_unrecorded : MessageState::only_received);
    }
  }

  [[nodiscard]] bool stops_early(Rank rank) const {
    return rank == foreign_rank ||
           (rank >= 0 && rank < std::ssize(stops_early_) && stops_early_[rank]);
  }

  /// Whether two threads posted at the same time, so that their order in MPI is not known.
  static bool threads_race(Queue side) {
    return std::any_of(side.begin(), side.end(), [](const Half& half) { return half.races; });
  }

  /// Among messages of one size, the n-th send to start began before the n-th receive to end had
  /// ended, whichever it really met. So this pairing claims nothing that cannot have been.
  static void order_by_size_and_time(Queue sends, Queue receives) {
    const auto sizes_of = [](Queue side) {
      std::vector<std::int64_t> sizes;
      for (const Half& half : side) {
        sizes.push_back(half.recorded() && half.certain ? half.bytes : record::unknown_bytes);
      }
      std::sort(sizes.begin(), sizes.end());
      return sizes;
    };
    const std::vector<std::int64_t> sizes = sizes_of(sends);
    if (sizes != sizes_of(receives) || sizes.front() < 0) return;
    const auto sort_by = [](Queue side, auto time_of) {
      std::stable_sort(side.begin(), side.end(), [&](const Half& a, const Half& b) {
        return std::pair(a.bytes, time_of(a)) < std::pair(b.bytes, time_of(b));
      });
    };
    sort_by(sends, [](const Half& send) { return send.time; });
    sort_by(receives, [](const Half& receive) {
      return receive.end_call != no_row ? receive.time : INT64_MAX;
    });
  }

  /// Sizes that differ mean that a message went by unseen, for instance through PMPI.
  [[nodiscard]] bool belong_together(const Half& send, const Half& receive) const {
    if (!send.certain || !receive.certain) return false;
    if (!send.recorded() || !receive.recorded() || !receive.ended) return true;
    return receive.bytes == send.bytes || receive.bytes == record::unknown_bytes ||
           (receive.end_call != no_row &&
            calls_[to_.row_of(receive.end_call)].ending == record::CallEnd::failed);
  }

  void add_pair(const Half& send, const Half& receive) {
    if (send.recorded() && receive.recorded()) {
      add(&send, &receive, MessageState::matched);
    } else if (send.recorded()) {
      add(&send, nullptr, MessageState::receive_unrecorded);
    } else if (receive.recorded() && receive.ended) {
      add(nullptr, &receive, MessageState::send_unrecorded);
    }
  }

  void add(const Half* send, const Half* receive, MessageState state) {
    const Half& known = send != nullptr ? *send : *receive;
    const auto in_run = [&](Rank rank) { return rank < std::ssize(stops_early_) ? rank : no_rank; };
    const timeline::Message message{
        .start = known.time,
        .duration = receive != nullptr ? receive->time : 0,
        .bytes = known.bytes,
        .send_call = send != nullptr ? from_.row_of(send->call) : no_row,
        .send_end_call = send != nullptr ? from_.row_of(send->end_call) : no_row,
        .receive_call = receive != nullptr ? to_.row_of(receive->call) : no_row,
        .receive_end_call = receive != nullptr ? to_.row_of(receive->end_call) : no_row,
        .communicator = route_.communicator,
        .sender = in_run(route_.sender),
        .receiver = in_run(route_.receiver),
        .tag = known.tag,
        .state = state};
    const RowId row = timeline_.add(message);
    if (send != nullptr) buffers_.link(row, message, record::Direction::send, send->order);
    if (receive != nullptr) buffers_.link(row, message, record::Direction::receive, receive->order);
  }

  BufferLinks& buffers_;
  timeline::Timeline& timeline_;
  const std::vector<timeline::MpiCall>& calls_;
  std::vector<bool> stops_early_;
  Route route_{};
  RouteEnd from_;
  RouteEnd to_;
};

}  // namespace

void MessageMatcher::add(const Halves& rank, RowId first_call) {
  const auto add_side = [&](const Side& side, std::vector<Stretch>& stretches) {
    std::size_t next = halves_.size();
    for (const Route& route : side.routes) {
      stretches.push_back({route, std::exchange(next, next + route.halves), first_call});
    }
    halves_.insert(halves_.end(), side.halves.begin(), side.halves.end());
  };
  add_side(rank.sends, sends_);
  add_side(rank.receives, receives_);
}

void MessageMatcher::match(BufferLinks& buffers, timeline::Timeline& timeline) {
  std::vector<Half> halves = std::move(halves_);
  const auto sorted_ends = [&](const std::vector<Stretch>& stretches) {
    std::vector<RouteEnd> ends;
    ends.reserve(stretches.size());
    for (const auto& [route, first_half, first_call] : stretches) {
      ends.push_back({route, std::span(halves).subspan(first_half, route.halves), first_call});
    }
    sort_mostly_sorted(
        ends, [](const RouteEnd& a, const RouteEnd& b) { return a.route.key() < b.route.key(); });
    return ends;
  };
  const std::vector<RouteEnd> sends = sorted_ends(std::exchange(sends_, {}));
  const std::vector<RouteEnd> receives = sorted_ends(std::exchange(receives_, {}));
  std::size_t expected = 0;
  for (const RouteEnd& end : sends) expected += end.halves.size();
  // With room for some that were only received.
  timeline.rows<timeline::Message>().reserve(expected + expected / 16);
  Matcher matcher(buffers, timeline);
  auto from = sends.begin();
  auto to = receives.begin();
  while (from != sends.end() || to != receives.end()) {
    paging::keep_within_limit();
    const bool send_first =
        to == receives.end() || (from != sends.end() && from->route.key() < to->route.key());
    const Route route = (send_first ? from : to)->route;
    const auto take = [&](auto& next, auto end) {
      return next != end && next->route.key() == route.key() ? *next++ : RouteEnd();
    };
    matcher.match_route(route, take(from, sends.end()), take(to, receives.end()));
  }
}

}  // namespace tcmpi::matching
