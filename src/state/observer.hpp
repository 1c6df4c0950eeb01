#pragma once

#include <map>

#include "ring/layout.hpp"
#include "state/call_book.hpp"
#include "state/operations.hpp"

namespace tcmpi::state {

/// Tells where a process stands, from its records and from what it shows in its ring. It looks
/// before and after each drain: a call that is open both times has all earlier records behind it,
/// and was not read while it was being written. Like the reader, it trusts nothing in the ring.
class Observer {
 public:
  explicit Observer(const ring::Ring& ring) : ring_(ring) {}

  /// `now` is in the process's ticks.
  void look_before_drain(Ticks now);

  /// True where that changes unfinished().
  bool add(const record::Batch& batch);

  /// The state as of the look before. `launched` and `now` give the ticks a length.
  record::Batch look_after_drain(const record::Anchor& launched, const record::Anchor& now,
                                 int signal);

  /// The calls and folds that were open then, and have not been recorded since.
  [[nodiscard]] record::Batch unfinished() const;

  [[nodiscard]] bool finished_mpi() const { return finished_mpi_; }

  /// Whether, for a process that has ended, its state says anything that its records do not.
  [[nodiscard]] bool is_worth_keeping() const;

 private:
  struct Sight {
    ThreadId thread = 0;
    ring::OpenCall call;
    Wish wish{};
    ring::GpuCall gpu_call{};
    StringId unrecorded_function = 0;
    std::vector<record::MpiPoll> folds;
  };

  struct Unfinished {
    std::uint64_t batch;  ///< the thread's last, at the time
    std::vector<record::MpiCall> calls;
    std::vector<record::MpiPoll> folds;
  };

  struct Polling {
    Ticks since;
    Ticks work_end;
  };

  static Sight look_at(const ring::ThreadSlot& slot);
  void add_thread(const Sight& before, const Sight& after, Operations& operations, StateRows& rows,
                  std::map<ThreadId, Polling>& polling);
  void keep_unfinished(const Sight& before, const Sight& after, bool stays);
  [[nodiscard]] CallBook::Call last_call(const Sight& sight) const;
  bool messages_are_known();

  const ring::Ring& ring_;
  CodeNames names_;
  CallBook calls_;
  MessageBook messages_;

  Ticks time_{};
  Ticks gpu_whole_until_{};
  std::map<std::size_t, Sight> sights_;  ///< by slot
  std::map<ThreadId, Unfinished> unfinished_;
  std::map<ThreadId, Polling> polling_;

  ring::Gate::State gate_at_look_{0};
  ring::Gate::State gate_at_earlier_look_{0};
  ring::Gate::State gate_when_caught_up_{0};
  bool saw_post_ = false;
  bool started_mpi_ = false;
  bool misses_mpi_calls_ = false;
  bool finished_mpi_ = false;
  record::SourceState cuda_ = record::SourceState::unused;
};

}  // namespace tcmpi::state
