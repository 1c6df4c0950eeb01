#pragma once

#include <atomic>
#include <span>
#include <type_traits>

#include "collectors/core/recorder.hpp"
#include "library.hpp"

namespace tcmpi::mpi {

using collector::ThreadRecorder;

/// One wrapped function.
class Function {
 public:
  constexpr explicit Function(const char* name) : name_(name) {}

  [[nodiscard]] const char* name() const { return name_; }

  /// Another PMPI tool's wrapper or MPI's own function; null where no MPI is loaded.
  void* next() noexcept {
    void* known = next_.load(std::memory_order_relaxed);
    return known != nullptr ? known : find_next();
  }

  StringId name_id(ThreadRecorder& recorder) noexcept {
    const StringId known = name_id_.load(std::memory_order_relaxed);
    return known != 0 ? known : store_name(recorder);
  }

 private:
  void* find_next() noexcept;
  StringId store_name(ThreadRecorder& recorder) noexcept;

  const char* name_;
  std::atomic<void*> next_{nullptr};
  std::atomic<StringId> name_id_{0};
};

std::span<Function> all_functions();

/// Null where this call only passes through.
inline ThreadRecorder* mpi_recorder() noexcept {
  return library_is_ours() ? collector::recorder() : nullptr;
}

enum class Fold : std::uint8_t { no, empty_poll, clock_reading };

/// Times one call, and records it on leaving the scope. The tool's bookkeeping lies inside that
/// time, so it never counts as the program's own work.
class Call {
 public:
  Call(ThreadRecorder& recorder, Function& function, void* site) noexcept : recorder_(recorder) {
    row_.start = recorder.now();
    row_.site = reinterpret_cast<std::uintptr_t>(site);
    row_.function = function.name_id(recorder);
    row_.thread = recorder.thread();
    row_.depth = recorder.mpi_depth++;
    if (row_.depth == 0) recorder.slot().open_call = row_;
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  [[nodiscard]] ThreadRecorder& recorder() const { return recorder_; }

  record::CallId id() {
    if (row_.id == 0) {
      row_.id = recorder_.next_id();
      if (row_.depth == 0) recorder_.slot().open_call.id = row_.id;
    }
    return row_.id;
  }

  void fold_as(Fold fold) { fold_ = fold; }

  /// For a test: it is an empty poll unless it failed or a record names it. A test of a null
  /// request succeeds at once, and loops over partly finished requests make millions of those.
  void fold_if_uneventful() {
    if (row_.id == 0 && row_.ending == record::CallEnd::returned) fold_ = Fold::empty_poll;
  }

  /// Notes whether `result` is an error, and hands it on.
  int returned(int result) {
    if (result != MPI_SUCCESS) row_.ending = record::CallEnd::failed;
    return result;
  }

  /// Runs `bookkeeping` unless `result` is an error, and hands that on.
  template <class Bookkeeping>
  int then(int result, Bookkeeping bookkeeping) {
    if (returned(result) == MPI_SUCCESS) collector::guarded(recorder_, bookkeeping);
    return result;
  }

 private:
  void add_to_fold() noexcept;

  ThreadRecorder& recorder_;
  record::MpiCall row_;
  Fold fold_ = Fold::no;
};

inline void fold_unless(Call& call, int found_something) {
  if (found_something == 0) call.fold_as(Fold::empty_poll);
}

template <class Run>
double read_mpi_clock(Call& call, Run run) {
  call.fold_as(Fold::clock_reading);
  return run();
}

void report_missing_library(const Function& function) noexcept;

template <class Result>
Result without_mpi(const Function& function) {
  report_missing_library(function);
  if constexpr (std::is_same_v<Result, int>) return MPI_ERR_OTHER;
  return Result{};
}

/// A library with a weak reference to MPI_Initialized finds the wrapper, and so may ask.
inline int answer_no(int* flag) {
  *flag = 0;
  return MPI_SUCCESS;
}

}  // namespace tcmpi::mpi
