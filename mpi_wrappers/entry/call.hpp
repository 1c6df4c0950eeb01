#pragma once

#include "entry/function.hpp"

namespace tcmpi::mpi {

enum class Fold : std::uint8_t { no, empty_poll, clock_reading };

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
      : recorder_(recorder),
        origin_(origin),
        depth_(recorder.mpi_depth++),
        fate_(origin.gate.open() ? Fate::recorded : Fate::undecided) {
    if (depth_ == 0) row().store_fields(reinterpret_cast<std::byte*>(&recorder.slot().open_call));
    recorder.note_site(origin.site);
  }

  /// Takes over a Fortran call that waits for `function`, which may change where it goes `next`.
  [[gnu::always_inline]] Call(ThreadRecorder& recorder, Function& function, void* site,
                              void*& next) noexcept
      : Call(recorder, origin_of(recorder, function, site, next)) {}

  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  [[gnu::always_inline]] ~Call() {
    recorder_.mpi_depth = depth_;
    if (fold_ == Fold::no && fate_ == Fate::recorded && recorder_.slot().folds[0].calls == 0)
        [[likely]] {
      append_row();
    } else {
      finish_unusual();
    }
    if (depth_ == 0) recorder_.slot().open_call.function = 0;
  }

  [[nodiscard]] ThreadRecorder& recorder() const { return recorder_; }
  [[nodiscard]] StringId function() const { return origin_.function; }

  /// For once MPI has returned. A call in which a pause ends is recorded, since the time that it
  /// waits after that would otherwise pass for work.
  bool recorded() {
    if (fate_ == Fate::undecided) [[unlikely]] {
      fate_ = recorder_.gate().has_opened_since(origin_.gate) ? Fate::recorded : Fate::skipped;
    }
    return fate_ == Fate::recorded;
  }

  void record_even_in_pause() { fate_ = Fate::recorded; }

  record::CallId id() {
    if (id_ == record::unrecorded_call && recorded()) {
      id_ = recorder_.next_id();
      if (depth_ == 0) recorder_.slot().open_call.id = id_;
    }
    return id_;
  }

  void fold_as(Fold fold) { fold_ = fold; }

  /// For a test: it is an empty poll unless it failed or a record names it. A test of a null
  /// request succeeds at once, and loops over partly finished requests make millions of those.
  void fold_if_uneventful() {
    if (id_ == 0 && ending_ == record::CallEnd::returned) fold_ = Fold::empty_poll;
  }

  /// Notes whether `result` is an error, and hands it on. Every MPI has 0 for success.
  int returned(int result) {
    if (result != 0) ending_ = record::CallEnd::failed;
    return result;
  }

  /// Runs `bookkeeping` unless `result` is an error, and hands that on.
  template <class Bookkeeping>
  [[gnu::always_inline]] int then(int result, Bookkeeping bookkeeping) {
    if (returned(result) == 0) collector::guarded(recorder_, bookkeeping);
    return result;
  }

 private:
  enum class Fate : std::uint8_t { recorded, skipped, undecided };

  [[gnu::always_inline]] static Origin origin_of(ThreadRecorder& recorder, Function& function,
                                                 void* site, void*& next) {
    FortranCall* outer = recorder.fortran_call;
    if (outer == nullptr || !outer->awaits(function)) return {recorder, function, site};
    outer->awaited = nullptr;
    if (outer->next != nullptr) next = outer->next;
    return outer->origin;
  }

  [[nodiscard, gnu::always_inline]] record::MpiCall row(Ticks duration = {}) const {
    return {.start = origin_.start,
            .duration = duration,
            .id = id_,
            .site = origin_.site,
            .function = origin_.function,
            .thread = recorder_.thread(),
            .depth = depth_,
            .ending = ending_};
  }

  [[gnu::always_inline]] void append_row() {
    if (id_ == 0) id_ = recorder_.next_id();
    recorder_.append(row(recorder_.now() - origin_.start));
  }

  void finish_unusual() noexcept;
  void add_to_fold() noexcept;

  ThreadRecorder& recorder_;
  Origin origin_;
  record::CallId id_ = record::unrecorded_call;
  std::uint8_t depth_;
  Fate fate_;
  Fold fold_ = Fold::no;
  record::CallEnd ending_ = record::CallEnd::returned;
};

inline void fold_unless(Call& call, int found_something) {
  if (found_something == 0) call.fold_as(Fold::empty_poll);
}

}  // namespace tcmpi::mpi
