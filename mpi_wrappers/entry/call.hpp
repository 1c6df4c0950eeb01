#pragma once

#include <new>

#include "entry/function.hpp"

// For a lambda on the way of every call.
#define TCMPI_INLINE __attribute__((always_inline))

namespace tcmpi::mpi {

enum class Fold : std::uint8_t { no = 0, empty_poll = 1, clock_reading = 2 };

/// Where and when the program made a call.
struct Origin {
  [[gnu::always_inline]] Origin(ThreadRecorder& recorder, Function& called, void* return_address)
      : gate(recorder.gate()),
        start(recorder.now()),
        site(reinterpret_cast<std::uintptr_t>(return_address)),
        function(called.name_id(recorder)) {}

  ring::Gate::State gate;
  Ticks start;
  std::uintptr_t site;
  StringId function;
};

/// A call that has entered MPI's Fortran binding. The binding converts the arguments and calls the
/// C function, whose wrapper then records the whole as this call.
struct FortranCall {
  [[nodiscard]] bool awaits(const Function& called) const {
    return awaited != nullptr && awaited->family() == called.family();
  }

  Origin origin;
  const Function* awaited;  ///< null once it has come, and for a call that is only timed
  void* next = nullptr;     ///< where the binding's own call was going, if not to the wrapper
};

/// Times one call, and records it on leaving the scope. The tool's bookkeeping lies inside that
/// time, so it never counts as the program's own work.
class Call {
 public:
  [[gnu::always_inline]] Call(ThreadRecorder& recorder, const Origin& origin) noexcept
      : recorder_(recorder), open_(&recorder.slot().open_call) {
    ring::OpenCall begun{.start = origin.start, .site = origin.site, .function = origin.function};
    if (open_->function != 0) [[unlikely]] {
      open_ = new (&nested_call_) ring::OpenCall;
      begun.flags |= nested;
      ++recorder.nested_calls;
    }
    if (!origin.gate.open()) [[unlikely]] {
      new (&gate_) ring::Gate::State(origin.gate);
      begun.flags |= in_pause;
    }
    begun.store_fields(reinterpret_cast<std::byte*>(open_));
    recorder.note_site(origin.site);
  }

  /// Takes over a Fortran call that waits for `function`, which may change where it goes `next`.
  [[gnu::always_inline]] Call(ThreadRecorder& recorder, Function& function, void* site,
                              void*& next) noexcept
      : Call(recorder, origin_of(recorder, function, site, next)) {}

  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  [[gnu::always_inline]] ~Call() {
    if (open_->flags == 0 && recorder_.slot().folds[0].calls == 0) [[likely]] {
      append_row(0, record::CallEnd::returned);
    } else {
      finish_unusual();
    }
    open_->function = 0;
  }

  [[nodiscard]] ThreadRecorder& recorder() const { return recorder_; }
  [[nodiscard]] StringId function() const { return open_->function; }

  /// For once MPI has returned. A call in which a pause ends is recorded, since the time that it
  /// waits after that would otherwise pass for work.
  bool recorded() { return (open_->flags & in_pause) == 0 || pause_has_ended(); }

  void record_even_in_pause() { open_->flags &= ~in_pause; }

  record::CallId id() {
    if (open_->id == record::unrecorded_call && recorded()) open_->id = recorder_.next_id();
    return open_->id;
  }

  /// Shows the parent what this call may come to wait for, since its rows are only made after it.
  [[gnu::always_inline]] void intend(ring::IntentKind kind, Word communicator, int peer, int tag,
                                     std::size_t place = 0) {
    ring::Intent{static_cast<ring::HandleKey>(communicator),
                 ring::Intent::label_of(open_->function, kind), peer, tag}
        .store_fields(reinterpret_cast<std::byte*>(&recorder_.slot().intents[place]));
  }

  void fold_as(Fold fold) { open_->flags |= static_cast<std::uint32_t>(fold); }

  /// For a test: it is an empty poll unless it failed or a record names it. A test of a null
  /// request succeeds at once, and loops over partly finished requests make millions of those.
  void fold_if_uneventful() {
    if (open_->id == 0 && (open_->flags & failed) == 0) fold_as(Fold::empty_poll);
  }

  /// Notes whether `result` is an error, and hands it on. Every MPI has 0 for success.
  int returned(int result) {
    if (result != 0) [[unlikely]]
      open_->flags |= failed;
    return result;
  }

  [[nodiscard]] bool has_failed() const { return (open_->flags & failed) != 0; }
  [[nodiscard]] bool is_nested() const { return (open_->flags & nested) != 0; }

  /// For an error that this thread's call will not return, because a handler has had it.
  static void fail_outermost(ThreadRecorder& recorder) {
    recorder.slot().open_call.flags |= failed;
  }

  /// Runs `bookkeeping` unless `result` is an error, and hands that on.
  template <class Bookkeeping>
  [[gnu::always_inline]] int then(int result, Bookkeeping bookkeeping) {
    if (returned(result) == 0 && !has_failed()) collector::guarded(recorder_, bookkeeping);
    return result;
  }

 private:
  // All that is unusual shares one word with Fold. A load that spans several recent stores waits
  // for every store before them, and MPI's own into another core's memory takes a long time.
  static constexpr std::uint32_t fold_bits = 3;
  static constexpr std::uint32_t failed = 4;
  static constexpr std::uint32_t in_pause = 8;
  static constexpr std::uint32_t skipped = 16;
  static constexpr std::uint32_t nested = 32;

  [[gnu::always_inline]] static Origin origin_of(ThreadRecorder& recorder, Function& function,
                                                 void* site, void*& next) {
    FortranCall* outer = recorder.fortran_call;
    if (outer == nullptr || !outer->awaits(function)) return {recorder, function, site};
    outer->awaited = nullptr;
    if (outer->next != nullptr) next = outer->next;
    return outer->origin;
  }

  [[gnu::always_inline]] void append_row(std::uint8_t depth, record::CallEnd ending) {
    recorder_.append(record::MpiCall{.start = open_->start,
                                     .duration = recorder_.now() - open_->start,
                                     .id = open_->id != 0 ? open_->id : recorder_.next_id(),
                                     .site = open_->site,
                                     .function = open_->function,
                                     .thread = recorder_.thread(),
                                     .depth = depth,
                                     .ending = ending});
  }

  [[gnu::cold]] bool pause_has_ended() noexcept;
  void finish_unusual() noexcept;
  void add_to_fold(Fold kind) noexcept;

  ThreadRecorder& recorder_;
  ring::OpenCall* open_;  ///< in the thread's slot, where the parent finds it after a crash
  // In unions, so that the usual call stores nothing in them.
  union {
    ring::OpenCall nested_call_;
  };
  union {
    ring::Gate::State gate_;  ///< at the start, where it was closed
  };
};

[[gnu::cold]] bool does_outer_calls_work(const ThreadRecorder& recorder, void* site) noexcept;

/// MPICH's MPI-IO, and another tool's wrappers, may do their work through the public functions.
/// Those calls are not the program's.
[[gnu::always_inline]] inline bool is_librarys_own(const ThreadRecorder& recorder, void* site) {
  return recorder.slot().open_call.function != 0 && does_outer_calls_work(recorder, site);
}

inline void fold_unless(Call& call, int found_something) {
  if (found_something == 0) call.fold_as(Fold::empty_poll);
}

}  // namespace tcmpi::mpi
