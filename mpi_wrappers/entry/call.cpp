#include "entry/call.hpp"

#include <algorithm>

namespace tcmpi::mpi {
namespace {

// A fold ends at a pause this long, so that the timeline still shows when the polling happened.
constexpr Nanos longest_pause = 10 * millisecond;
// A pause this short between two polls is the wrapper's and the loop's, not work.
constexpr Nanos shortest_work = 100;

}  // namespace

void Call::finish_unusual() noexcept {
  if (recorded() && fold_ != Fold::no) {
    if (depth_ == 0) add_to_fold();  // a poll inside another call is part of that call
    return;
  }
  if (recorder_.slot().folds[0].calls != 0) recorder_.close_folds();
  if (recorded()) append_row();
}

void Call::add_to_fold() noexcept {
  static const Ticks longest = collector::ticks_in(longest_pause);
  static const Ticks shortest = collector::ticks_in(shortest_work);
  auto& folds = recorder_.slot().folds;
  const bool continues = folds[0].calls != 0 && origin_.start - recorder_.last_fold_end <= longest;

  auto* fold = std::find_if(folds.begin(), folds.end(), [&](const record::MpiPoll& open) {
    return open.calls == 0 || (open.function == origin_.function && open.site == origin_.site);
  });
  if (!continues || fold == folds.end()) {
    recorder_.close_folds();
    fold = folds.begin();
  }

  const Ticks end = recorder_.now();
  const Ticks duration = end - origin_.start;
  if (fold->calls == 0) {
    *fold = {.start = origin_.start,
             .shortest = duration,
             .site = origin_.site,
             .function = origin_.function,
             .thread = recorder_.thread()};
  } else if (fold_ == Fold::empty_poll) {
    // A loop with a time-out reads the clock between its polls, and is no busier for that.
    const Ticks since_poll = origin_.start - recorder_.last_poll_end;
    const bool read_clock = recorder_.last_poll_end != recorder_.last_fold_end;
    if (since_poll < (read_clock ? shortest + shortest : shortest)) fold->between += since_poll;
  }
  fold->duration = end - fold->start;
  fold->inside += duration;
  fold->shortest = std::min(fold->shortest, duration);
  fold->longest = std::max(fold->longest, duration);
  ++fold->calls;
  recorder_.last_fold_end = end;
  if (fold_ == Fold::empty_poll) recorder_.last_poll_end = end;
}

}  // namespace tcmpi::mpi
