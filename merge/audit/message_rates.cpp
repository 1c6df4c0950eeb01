#include "audit/message_rates.hpp"

#include <span>

#include "audit/rates.hpp"
#include "audit/time_in_mpi.hpp"
#include "parallel/sort.hpp"

namespace tcmpi::audit {
namespace {

using timeline::Message;
using timeline::MpiCall;
using timeline::no_row;
using timeline::RowId;

// A time counts only where it is this many times the waiting in it, and the clocks' error.
constexpr Nanos least_time_per_doubt = 10;

// MPIs send up to about this much without waiting for the receiver.
constexpr std::int64_t most_eager_bytes = 64L * 1024;

/// The messages from one sender that one call completed.
using Batch = std::span<const Message* const>;

class Rates {
 public:
  explicit Rates(const analyses::Scope& scope)
      : scope_(scope),
        calls_(scope.rows<MpiCall>()),
        completions_(calls_.size()),
        in_mpi_(scope.timeline()) {
    for (const Message& message : scope.rows<Message>()) {
      note(message.send_end_call, message);
      note(message.receive_end_call, message);
    }
    for (const timeline::CollectivePart& part : scope.rows<timeline::CollectivePart>()) {
      if (part.end_call != no_row) completions_[part.end_call].ready = INT64_MAX;
    }
  }

  [[nodiscard]] std::optional<double> of(Batch batch) const {
    const Message& first = *batch.front();
    const MpiCall& completing = calls_[first.receive_end_call];
    const Completion& completion = completions_[first.receive_end_call];
    Interval transfer{INT64_MAX, end_of(completing)};
    std::int64_t bytes = 0;
    for (const Message* message : batch) {
      transfer.start = std::min(transfer.start, start_of(*message));
      bytes += message->bytes;
    }
    // A call that also completed a far larger message took the time of that one.
    if (completion.ready == INT64_MAX || bytes < completion.largest / 2) return std::nullopt;
    const Interval before_all_ready{transfer.start, std::max(completion.ready, completing.start)};
    const Nanos clock_error =
        scope_.clock_error_between(first.sender, first.receiver).value_or(INT64_MAX);
    const Nanos doubt =
        std::max({waiting(batch, before_all_ready), absence(batch, transfer), clock_error});
    if (doubt > transfer.length() / least_time_per_doubt) return std::nullopt;
    return rate_of(bytes, static_cast<double>(transfer.length()));
  }

 private:
  /// All that one call waited for.
  struct Completion {
    Nanos ready = INT64_MIN;  ///< when the last of it could start; INT64_MAX where not known
    std::int64_t largest = 0;
  };

  void note(RowId call, const Message& message) {
    if (call == no_row) return;
    Completion& completion = completions_[call];
    completion.largest = std::max(completion.largest, message.bytes);
    if (message.send_call == no_row || message.receive_call == no_row) {
      completion.ready = INT64_MAX;
    } else if (start_of(message) < end_of(calls_[call])) {
      completion.ready = std::max(completion.ready, start_of(message));
    }
  }

  /// An eager message sets out at once, so a late receiver may find it there already.
  [[nodiscard]] Nanos start_of(const Message& message) const {
    const Nanos sent = calls_[message.send_call].start;
    const Nanos asked_for = calls_[message.receive_call].start;
    const bool eager =
        message.bytes <= most_eager_bytes ||
        (message.send_end_call != no_row && end_of(calls_[message.send_end_call]) <= asked_for);
    return eager ? sent : std::max(sent, asked_for);
  }

  /// The part of `stretch` that did not go into posting the batch's other messages.
  [[nodiscard]] Nanos waiting(Batch batch, Interval stretch) const {
    TimeSet posting;
    for (const Message* message : batch) {
      const Interval call = interval_of(calls_[message->send_call]);
      // A send that lasts until the stretch ends may have been waiting itself.
      if (call.end < stretch.end && batch.size() > 1) posting.add(call);
    }
    return stretch.length() - posting.length_within(stretch);
  }

  /// For how long the sender was outside MPI, where it may have held the transfer up.
  [[nodiscard]] Nanos absence(Batch batch, Interval transfer) const {
    Nanos all_sent = transfer.start;
    for (const Message* message : batch) {
      const RowId call = message->send_end_call;
      all_sent = std::max(all_sent, call != no_row ? end_of(calls_[call]) : transfer.end);
    }
    const Interval needed{transfer.start, std::min(transfer.end, all_sent)};
    return needed.length() - in_mpi_.within(batch.front()->sender, needed);
  }

  const analyses::Scope& scope_;
  const std::vector<MpiCall>& calls_;
  std::vector<Completion> completions_;
  TimeInMpi in_mpi_;
};

bool is_timed(const Message& message) {
  return message.state == timeline::MessageState::matched && message.bytes > 0 &&
         message.sender >= 0 && message.receiver >= 0 && message.send_call != no_row &&
         message.receive_call != no_row && message.receive_end_call != no_row;
}

struct Arrival {
  RowId start;  ///< the call that completed it, under the name that the sort goes by
  const Message* message;
};

std::vector<Arrival> arrivals_by_call(const std::vector<Message>& messages) {
  std::vector<Arrival> arrivals;
  arrivals.reserve(messages.size());
  for (const Message& message : messages) {
    if (is_timed(message)) arrivals.push_back({message.receive_end_call, &message});
  }
  parallel::sort_by_start(arrivals);
  return arrivals;
}

}  // namespace

std::vector<std::optional<double>> measure_message_rates(const analyses::Scope& scope) {
  const std::vector<Message>& messages = scope.rows<Message>();
  const std::vector<Arrival> arrivals = arrivals_by_call(messages);
  const Rates rates(scope);
  std::vector<std::optional<double>> found(messages.size());
  std::vector<const Message*> of_call;
  for (auto next = arrivals.begin(); next != arrivals.end(); of_call.clear()) {
    for (const RowId call = next->start; next != arrivals.end() && next->start == call; ++next) {
      of_call.push_back(next->message);
    }
    std::sort(of_call.begin(), of_call.end(), [](const Message* a, const Message* b) {
      return std::tuple(a->sender, b->bytes, a) < std::tuple(b->sender, a->bytes, b);
    });
    for (auto first = of_call.begin(); first != of_call.end();) {
      const auto last = std::find_if(first, of_call.end(), [&](const Message* one) {
        return one->sender != (*first)->sender;
      });
      found[*first - messages.data()] = rates.of({first, last});
      first = last;
    }
  }
  return found;
}

}  // namespace tcmpi::audit
