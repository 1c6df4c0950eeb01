// What every collector records through. One copy serves the process, so MPI, CUDA and NVTX share
// a ring, a clock and the strings.
#pragma once

#include <string_view>

#include "base/clock.hpp"
#include "ring/writer.hpp"

namespace tcmpi::collector {

/// One thread's recording state.
class ThreadRecorder {
 public:
  ThreadRecorder(const ring::Producer& producer, std::uint64_t ordinal);
  ThreadRecorder(const ThreadRecorder&) = delete;
  ThreadRecorder& operator=(const ThreadRecorder&) = delete;
  ~ThreadRecorder();

  [[nodiscard]] Ticks now() const { return read_ticks(ticks_); }
  [[nodiscard]] ThreadId thread() const { return thread_; }
  [[nodiscard]] ring::ThreadSlot& slot() const { return *slot_; }

  /// A number that no other call of this gives, on any thread of the process.
  std::uint64_t next_id() { return ++last_id_; }

  template <class Record>
  void append(const Record& record) noexcept {
    writer_.append(record);
  }

  /// The id of `text`, which is stored on first sight.
  StringId intern(std::string_view text) noexcept;

  void note(record::Source source, record::SourceState state,
            std::string_view detail = {}) noexcept;

  /// Says that something happened which could not be recorded.
  void count_dropped() noexcept;

  /// Writes out the folded polls in the slot.
  void close_folds() noexcept;

  std::uint8_t mpi_depth = 0;  ///< MPI calls that this thread is inside
  Ticks last_fold_end{};       ///< of the last empty poll or clock reading
  Ticks last_poll_end{};

 private:
  TickSource ticks_;
  ThreadId thread_;
  std::uint64_t last_id_;
  ring::Writer writer_;
  ring::ThreadSlot* slot_;
  ring::ThreadSlot unshared_slot_{};  ///< for when the ring's are all taken
};

extern __thread ThreadRecorder* this_thread __attribute__((tls_model("initial-exec")));

ThreadRecorder* attach_thread() noexcept;

/// This thread's recorder, or null where the process is not recorded. The first call registers
/// the process with its tcmpi parent.
inline ThreadRecorder* recorder() noexcept {
  ThreadRecorder* known = this_thread;
  return known != nullptr ? known : attach_thread();
}

/// A forked child records nothing until it calls this, on starting MPI or CUDA for itself.
void record_after_fork() noexcept;

// The rest is for a process that has a recorder.

/// The time, for a thread that needs no recorder.
Ticks now() noexcept;

/// Roughly how many ticks make `duration`.
Ticks ticks_in(Nanos duration) noexcept;

/// Tells the parent which rank this process is. The calling thread is the one that started MPI.
void declare_rank(Rank rank, int world_size) noexcept;

/// Records the code that has been mapped since the last call.
void record_modules(ThreadRecorder& recorder) noexcept;

/// Runs bookkeeping that may throw. No exception may reach the program, so a failure is a loss.
template <class Work>
void guarded(ThreadRecorder& recorder, Work work) noexcept {
  try {
    work();
  } catch (const std::exception&) {
    recorder.count_dropped();
  }
}

}  // namespace tcmpi::collector
