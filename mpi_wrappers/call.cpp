#include "call.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstdio>

namespace tcmpi::mpi {
namespace {

// A fold ends at a pause this long, so that the timeline still shows when the polling happened.
constexpr Nanos longest_pause = 10 * millisecond;
// A pause this short between two polls is the wrapper's and the loop's, not work.
constexpr Nanos shortest_work = 100;

}  // namespace

void* Function::find_next() noexcept {
  void* found = find_next_symbol(name_);
  next_.store(found, std::memory_order_relaxed);
  return found;
}

StringId Function::store_name(ThreadRecorder& recorder) noexcept {
  // A child that starts MPI after a fork has strings of its own.
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] {
    for (Function& function : all_functions()) function.name_id_ = 0;
  });
  const StringId id = recorder.intern(name_);
  name_id_.store(id, std::memory_order_relaxed);
  return id;
}

Call::~Call() {
  --recorder_.mpi_depth;
  if (fold_ != Fold::no && row_.depth == 0) {
    add_to_fold();
  } else if (fold_ == Fold::no) {  // a poll inside another call is part of that call
    if (recorder_.slot().folds[0].calls != 0) recorder_.close_folds();
    id();
    row_.duration = recorder_.now() - row_.start;
    recorder_.append(row_);
  }
  if (row_.depth == 0) recorder_.slot().open_call.function = 0;
}

void Call::add_to_fold() noexcept {
  static const Ticks longest = collector::ticks_in(longest_pause);
  static const Ticks shortest = collector::ticks_in(shortest_work);
  auto& folds = recorder_.slot().folds;
  const bool continues = folds[0].calls != 0 && row_.start - recorder_.last_fold_end <= longest;

  auto* fold = std::find_if(folds.begin(), folds.end(), [&](const record::MpiPoll& open) {
    return open.calls == 0 || open.function == row_.function;
  });
  if (!continues || fold == folds.end()) {
    recorder_.close_folds();
    fold = folds.begin();
  }

  const Ticks end = recorder_.now();
  const Ticks duration = end - row_.start;
  if (fold->calls == 0) {
    *fold = {.start = row_.start,
             .shortest = duration,
             .site = row_.site,
             .function = row_.function,
             .thread = row_.thread};
  } else if (fold_ == Fold::empty_poll) {
    // A loop with a time-out reads the clock between its polls, and is no busier for that.
    const Ticks since_poll = row_.start - recorder_.last_poll_end;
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

void report_missing_library(const Function& function) noexcept {
  std::fprintf(stderr, "tcmpi: the program called %s, which no loaded library has\n",
               function.name());
}

}  // namespace tcmpi::mpi
