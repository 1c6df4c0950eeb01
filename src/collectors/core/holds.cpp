#include "collectors/core/holds.hpp"

#include "collectors/core/session.hpp"

namespace tcmpi::collector {
namespace {

using record::Hold;

/// Under the lock. The recorded pause lies around the true one, so nothing outside it is missing.
void set_hold(ThreadRecorder& recorder, Hold hold, bool held) {
  const Ticks before = recorder.now();
  if (!session()->ring->gate.set(hold, held)) return;
  const record::HoldChange change{held ? before : recorder.now(), hold, held};
  recorder.append(change);
  if (session()->keeps_hold_changes) session()->hold_changes.push_back(change);
}

void count_capture_ranges(ThreadRecorder& recorder, int step) noexcept {
  guarded(recorder, [&] {
    const std::lock_guard lock(session()->holds_mutex);
    int& open = session()->open_capture_ranges;
    open = std::max(0, open + step);
    set_hold(recorder, Hold::range, open == 0);
  });
}

}  // namespace

void set_paused_by_program(ThreadRecorder& recorder, bool paused) noexcept {
  guarded(recorder, [&] {
    const std::lock_guard lock(session()->holds_mutex);
    set_hold(recorder, Hold::program, paused);
  });
}

void enter_capture_range(ThreadRecorder& recorder) noexcept { count_capture_ranges(recorder, 1); }

void leave_capture_range(ThreadRecorder& recorder) noexcept { count_capture_ranges(recorder, -1); }

HoldWatcher::HoldWatcher() {
  const std::lock_guard lock(session()->holds_mutex);
  session()->keeps_hold_changes = true;
  const ring::Gate::State state = session()->ring->gate.state();
  delayed_ = state.has(Hold::delay);
  closed_ = state.closed_for_good();
  for (const Hold hold : {Hold::program, Hold::range, Hold::delay, Hold::duration, Hold::size}) {
    if (state.has(hold)) session()->hold_changes.push_back({Ticks{}, hold, 1});
  }
}

std::vector<record::HoldChange> HoldWatcher::take_changes() {
  const std::lock_guard lock(session()->holds_mutex);
  std::vector<record::HoldChange> changes = std::exchange(session()->hold_changes, {});
  const ring::Ring& ring = *session()->ring;
  if (const Ticks end = ring.delay_end; delayed_ && end != Ticks{}) {
    changes.push_back({end, Hold::delay, 0});
    delayed_ = false;
  }
  if (const Ticks closing = ring.closing; !closed_ && closing != Ticks{}) {
    changes.push_back({closing, Hold::duration, 1});
    closed_ = true;
  }
  return changes;
}

}  // namespace tcmpi::collector
