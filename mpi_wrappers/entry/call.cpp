#include "entry/call.hpp"

#include <link.h>

#include <algorithm>

#include "entry/symbols.hpp"

namespace tcmpi::mpi {
namespace {

// A fold ends at a pause this long, so that the timeline still shows when the polling happened.
constexpr Nanos longest_pause = 10 * millisecond;
// A pause this short between two polls is the wrapper's and the loop's, not work.
constexpr Nanos shortest_work = 100;

}  // namespace

bool Call::pause_has_ended() noexcept {
  if ((open_->flags & skipped) == 0 && recorder_.gate().has_opened_since(gate_)) {
    record_even_in_pause();
    return true;
  }
  open_->flags |= skipped;  // the answer must not change between one record and the next
  return false;
}

void Call::finish_unusual() noexcept {
  if (!recorded() && !is_nested()) recorder_.slot().unrecorded_function = open_->function;
  const std::uint8_t depth = (open_->flags & nested) != 0 ? recorder_.nested_calls-- : 0;
  const auto fold = static_cast<Fold>(open_->flags & fold_bits);
  if (recorded() && fold != Fold::no) {
    if (depth == 0) add_to_fold(fold);  // a poll inside another call is part of that call
    return;
  }
  if (recorder_.slot().folds[0].calls != 0) recorder_.close_folds();
  if (!recorded()) return;
  append_row(depth,
             (open_->flags & failed) != 0 ? record::CallEnd::failed : record::CallEnd::returned);
}

bool does_outer_calls_work(const ThreadRecorder& recorder, void* site) noexcept {
  static constinit NextSymbol in_library("PMPI_Init");
  static std::atomic<const link_map*> known{nullptr};
  if (known == nullptr) known = object_at(in_library.next());
  const link_map* library = known;
  Function* outer = Function::named(recorder.slot().open_call.function);
  if (library == nullptr || outer == nullptr) return false;
  // A library's code lies between its start and its dynamic section.
  const auto in_mpi = [&](const void* code) {
    return reinterpret_cast<Word>(code) >= library->l_addr && code < library->l_ld;
  };
  if (!in_mpi(site)) return !in_mpi(outer->next()) && object_at(site) == object_at(outer->next());
  // In other calls it is a callback of the program's, which ended in a jump to MPI.
  const std::string_view name = outer->name();
  const bool completes = name.starts_with("MPI_Wait") || name.starts_with("MPI_Test") ||
                         name.starts_with("MPI_Request_get_status");
  return name.starts_with("MPI_File_") || (completes && Function::any_named("MPI_File_i"));
}

void Call::add_to_fold(Fold kind) noexcept {
  static const Ticks longest = collector::ticks_in(longest_pause);
  static const Ticks shortest = collector::ticks_in(shortest_work);
  auto& folds = recorder_.slot().folds;
  const bool continues = folds[0].calls != 0 && open_->start - recorder_.last_fold_end <= longest;

  auto* fold = std::find_if(folds.begin(), folds.end(), [&](const record::MpiPoll& open) {
    return open.calls == 0 || (open.function == open_->function && open.site == open_->site);
  });
  if (!continues || fold == folds.end()) {
    recorder_.close_folds();
    fold = folds.begin();
  }

  const Ticks end = recorder_.now();
  const Ticks duration = end - open_->start;
  if (fold->calls == 0) {
    *fold = {.start = open_->start,
             .shortest = duration,
             .site = open_->site,
             .function = open_->function,
             .thread = recorder_.thread()};
  } else if (kind == Fold::empty_poll) {
    // A loop with a time-out reads the clock between its polls, and is no busier for that.
    const Ticks since_poll = open_->start - recorder_.last_poll_end;
    const bool read_clock = recorder_.last_poll_end != recorder_.last_fold_end;
    if (since_poll < (read_clock ? shortest + shortest : shortest)) fold->between += since_poll;
  }
  fold->duration = end - fold->start;
  fold->inside += duration;
  fold->shortest = std::min(fold->shortest, duration);
  fold->longest = std::max(fold->longest, duration);
  ++fold->calls;
  recorder_.last_fold_end = end;
  if (kind == Fold::empty_poll) recorder_.last_poll_end = end;
}

}  // namespace tcmpi::mpi
