#include "launcher/recorded_process.hpp"

#include <sys/wait.h>

#include <cstring>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tcmpi::launcher {
namespace {

constexpr Nanos anchor_period = 150 * millisecond;

}  // namespace

record::Anchor take_anchor(TickSource ticks) {
  const ClockReading reading = read_both_clocks(ticks);
  return {reading.ticks, reading.uncertainty, reading.monotonic, read_clock(CLOCK_REALTIME)};
}

RecordedProcess::RecordedProcess(pid_t pid, ring::Mapping ring,
                                 const std::filesystem::path& journal, RankInfo info,
                                 TickSource ticks, record::Anchor launched)
    : pid_(pid),
      ring_(std::move(ring)),
      reader_(*ring_),
      journal_(journal),
      info_(std::move(info)),
      ticks_(ticks),
      clock_shift_(ring_->identity.namespace_offset - time_namespace_offset()),
      journalled_until_(launched.ticks) {
  const auto& clock = ring_->identity.clock;
  info_.clock_id.assign(clock.data(), strnlen(clock.data(), clock.size()));
  info_.pid = ring_->identity.pid;
  write_info();
  write_anchor(launched);
  write_anchor(take_anchor(ticks_));  // two give the ticks a rate, however soon a kill comes
}

void RecordedProcess::drain() {
  if (!ring_) return;
  if (kill(pid_, 0) != 0 && errno == ESRCH) return close_ring();
  read_ring();
  if (read_clock() - last_anchor_ >= anchor_period) write_anchor(take_anchor(ticks_));
}

void RecordedProcess::finish(int wait_status) {
  drain();
  if (!ring_ || finished_mpi_) {  // one that was left in the background has no ending yet
    info_.ending = WIFEXITED(wait_status) ? ending::exited : ending::signalled;
    info_.exit_code = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : WTERMSIG(wait_status);
  }
  if (ring_) close_ring();
  write_info();
  journal_.rest();
}

void RecordedProcess::close_ring() {
  ring_->reader_gone = 1;
  read_ring();
  const record::Anchor last = take_anchor(ticks_);
  write(reader_->unfinished(last.ticks));
  write_anchor(last);
  write_info();
  journal_.rest();
  reader_.reset();
  ring_.reset();
}

void RecordedProcess::read_ring() {
  const Ticks began = read_ticks(ticks_);
  reader_->drain([this](const record::Batch& batch) { write(batch); });
  journalled_until_ = began;
  write_info();
}

void RecordedProcess::look_at(const record::Batch& batch) {
  using record::All;
  for (const std::size_t kind : {All::index_of<record::Kernel>(), All::index_of<record::Copy>(),
                                 All::index_of<record::RangeBegin>()}) {
    work_records_ += batch.row_count(kind);
  }
  const auto& changes = batch.rows[All::index_of<record::SourceChange>()];
  for (std::size_t at = 0; at < changes.size(); at += sizeof(record::SourceChange)) {
    record::SourceChange change;
    std::memcpy(&change, &changes[at], sizeof change);
    finished_mpi_ = finished_mpi_ || (change.source == record::Source::mpi &&
                                      change.state == record::SourceState::finished);
  }
}

void RecordedProcess::write(const record::Batch& batch) {
  look_at(batch);
  try {
    journal_.append(batch);
  } catch (const Error& error) {
    // The ring is still drained, so that the program runs on at full speed.
    if (lost_to_disk_ == 0) {
      tell_user(std::string(error.what()) + "; events are being dropped");
      first_loss_to_disk_ = journalled_until_;
    }
    lost_to_disk_ += static_cast<std::int64_t>(batch.strings.size());
    for (std::size_t kind = 0; kind < record::All::count; ++kind) {
      lost_to_disk_ += static_cast<std::int64_t>(batch.row_count(kind));
    }
  }
}

void RecordedProcess::write_anchor(record::Anchor anchor) {
  last_anchor_ = anchor.monotonic;
  anchor.monotonic += clock_shift_;
  if (ticks_ == TickSource::monotonic) anchor.ticks += Ticks{clock_shift_};
  record::Batch batch;
  batch.add(anchor);
  write(batch);
}

void RecordedProcess::write_info() {
  if (ring_) {
    const ring::Identity& identity = ring_->identity;
    if (const int size = identity.world_size.load(std::memory_order_acquire); size > 0) {
      info_.rank = identity.rank;
      info_.world_size = size;
      info_.mpi_thread = identity.mpi_thread;
    }
    info_.dropped_events = static_cast<std::int64_t>(ring_->dropped.load()) + lost_to_disk_;
    info_.first_drop = raw(ring_->first_drop.load());
    if (lost_to_disk_ > 0) {
      const std::int64_t loss =
          raw(first_loss_to_disk_) + (ticks_ == TickSource::monotonic ? clock_shift_ : 0);
      info_.first_drop = info_.first_drop == 0 ? loss : std::min(info_.first_drop, loss);
    }
  }
  if (info_ == written_info_) return;
  try {
    journal_.append(info_);
    written_info_ = info_;
  } catch (const Error&) {
    written_info_ = {};  // tried again after the next drain, and the rank file gets it from here
  }
}

}  // namespace tcmpi::launcher
