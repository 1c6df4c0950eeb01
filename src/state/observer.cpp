#include "state/observer.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "state/peek.hpp"

namespace tcmpi::state {
namespace {

using record::Doing;

// A thread is at other work once it has paused for longer than it had polled, within these bounds.
constexpr Nanos shortest_pause_in_polling = 50 * millisecond;
constexpr Nanos longest_pause_in_polling = second;

std::string_view name_of(const ring::GpuCall& call) {
  return {call.name.data(), strnlen(call.name.data(), call.name.size())};
}

}  // namespace

Observer::Sight Observer::look_at(const ring::ThreadSlot& slot) {
  Sight sight{.thread = peek(slot.thread),
              .call = peek(slot.open_call),
              .wish = {peek(slot.intents), peek(slot.requests)},
              .gpu_call = peek(slot.gpu_call),
              .unrecorded_function = peek(slot.unrecorded_function),
              .folds = {}};
  for (const record::MpiPoll& shared : slot.folds) {
    const record::MpiPoll fold = peek(shared);
    if (fold.calls == 0) break;
    sight.folds.push_back(fold);
  }
  return sight;
}

void Observer::look_before_drain(Ticks now) {
  time_ = now;
  gpu_whole_until_ = ring_.whereabouts.gpu_whole_until;
  gate_at_earlier_look_ = std::exchange(gate_at_look_, ring_.gate.state());
  saw_post_ = false;
  sights_.clear();
  const std::size_t used = std::min<std::size_t>(ring_.slots_used.load(), ring::slot_count);
  for (std::size_t index = 0; index < used; ++index) {
    if (ring_.slots[index].taken != 0) sights_.emplace(index, look_at(ring_.slots[index]));
  }
}

bool Observer::add(const record::Batch& batch) {
  names_.add(batch);
  calls_.add(batch, names_);
  messages_.add(batch);
  saw_post_ = saw_post_ || !batch.rows<record::MpiPost>().empty();
  for (const record::SourceChange& change : batch.rows<record::SourceChange>()) {
    if (change.source == record::Source::cuda) cuda_ = std::max(cuda_, change.state);
    if (change.source != record::Source::mpi) continue;
    started_mpi_ = true;
    misses_mpi_calls_ = misses_mpi_calls_ || change.state == record::SourceState::left_out ||
                        change.state == record::SourceState::unused;
    finished_mpi_ = finished_mpi_ || change.state == record::SourceState::finished;
  }
  return std::erase_if(unfinished_, [&](const auto& entry) {
           return calls_.of(entry.first).batch != entry.second.batch;
         }) > 0;
}

/// A pause leaves the counts behind, until the first post after it.
bool Observer::messages_are_known() {
  const ring::Gate::State gate = ring_.gate.state();
  if (saw_post_ && gate_at_earlier_look_.open() && !gate.has_opened_since(gate_at_earlier_look_)) {
    gate_when_caught_up_ = gate;
  }
  return gate.open() && !gate.has_opened_since(gate_when_caught_up_) && ring_.dropped == 0 &&
         messages_.has_all_operations();
}

record::Batch Observer::look_after_drain(const record::Anchor& launched, const record::Anchor& now,
                                         int signal) {
  StateRows rows;
  rows.now = time_;
  rows.nanos_per_tick =
      static_cast<double>(now.monotonic - launched.monotonic) /
      static_cast<double>(std::max<std::int64_t>(1, raw(now.ticks - launched.ticks)));
  Operations operations(ring_.whereabouts, messages_, names_, rows);
  unfinished_.clear();
  std::map<ThreadId, Polling> polling;
  std::set<ThreadId> threads;
  for (const auto& [index, before] : sights_) {
    threads.insert(before.thread);
    add_thread(before, look_at(ring_.slots[index]), operations, rows, polling);
  }
  polling_ = std::move(polling);
  calls_.forget([&](ThreadId thread) { return !threads.contains(thread); });

  // Only a process that waits is asked what else it has open.
  const bool waits = rows.row_count(record::All::index_of<record::OpenOperation>()) > 0;
  const bool known = messages_are_known() && (!waits || operations.add_others());
  messages_.keep_only(operations.add_communicators());
  if (known) {
    for (const record::ChannelCount& channel : messages_.channels()) rows.add(channel);
  }
  const double drain = static_cast<double>(raw(now.ticks - time_)) * rows.nanos_per_tick;
  rows.add(record::ProcessState{.time = time_,
                                .realtime = now.realtime - static_cast<Nanos>(drain),
                                .gpu_whole_until = gpu_whole_until_,
                                .signal = signal,
                                .concurrent = peek(ring_.whereabouts.concurrent) != 0,
                                .finished_mpi = finished_mpi_,
                                .messages_known = known,
                                .all_channels = messages_.has_all_channels()});
  return std::move(static_cast<record::Batch&>(rows));
}

CallBook::Call Observer::last_call(const Sight& sight) const {
  CallBook::Call last = calls_.of(sight.thread).last;
  for (const record::MpiPoll& fold : sight.folds) {
    const Ticks end = fold.start + fold.duration;
    if (end > last.end && polls(names_.function(fold.function))) {
      last = {fold.start, end, fold.site, fold.function};
    }
  }
  // Of a call in a pause the slot keeps the start and the site, but nothing has its end.
  if (sight.unrecorded_function != 0 && !gate_at_look_.open() && sight.call.start > last.end) {
    last = {sight.call.start, Ticks{}, sight.call.site, sight.unrecorded_function};
  } else if (misses_mpi_calls_ || (ring_.dropped != 0 && sight.call.start > last.end)) {
    return {};  // there have been others since
  }
  return last;
}

void Observer::add_thread(const Sight& before, const Sight& after, Operations& operations,
                          StateRows& rows, std::map<ThreadId, Polling>& polling) {
  if (before.thread != after.thread) return;
  const CallBook::Thread book = calls_.of(before.thread);
  const ring::OpenCall& open = before.call;
  const bool moved = open.start != after.call.start || open.function != after.call.function ||
                     before.wish.intents != after.wish.intents;
  const bool stays = open.function != 0 && !moved && book.last.start != open.start;
  keep_unfinished(before, after, stays);

  const CallBook::Call last = last_call(before);
  const auto is_poll = [&](StringId function) { return polls(names_.function(function)); };
  const bool blocks =
      stays && !is_poll(open.function) && !record::reads_clock(names_.function(open.function));
  const ring::GpuCall& gpu = before.gpu_call;
  const bool gpu_stays = gpu.start == after.gpu_call.start && gpu.name == after.gpu_call.name;
  record::ThreadState row{.last_call = rows.intern(names_.function(last.function)),
                          .thread = before.thread};
  const auto describe = [&](Doing doing, StringId function, std::uint64_t site, Ticks since) {
    row.doing = doing;
    row.lasted = since != Ticks{} ? rows.time_since(since) : -1;
    row.function = rows.intern(names_.function(function));
    if (const CodeNames::Module* module = names_.module_at(site)) {
      row.address = site - module->row.bias;
      row.module = rows.intern(module->path);
      row.build_id = rows.intern(module->build_id);
    }
  };

  const auto earlier = polling_.find(before.thread);
  const bool goes_on = earlier != polling_.end() && earlier->second.work_end == book.work_end;
  const Polling spell = goes_on ? earlier->second : Polling{last.start, book.work_end};
  const auto still_polls = [&] {
    const Nanos pause = rows.time_since(last.end);
    return pause < std::clamp(rows.time_since(spell.since) - pause, shortest_pause_in_polling,
                              longest_pause_in_polling);
  };

  if (blocks) {
    describe(Doing::in_mpi, open.function, open.site, open.start);
    operations.add_awaited(before.wish, open.function, row);
  } else if (gpu.open != 0 && gpu_stays) {
    describe(Doing::in_gpu_call, 0, 0, gpu.start);
    row.function = rows.intern(name_of(gpu));
  } else if (is_poll(last.function) && last.end != Ticks{} && still_polls()) {
    polling.emplace(before.thread, spell);
    describe(Doing::polling, last.function, last.site, spell.since);
    operations.add_awaited(before.wish, last.function, row);
  } else if (gpu.start > std::max(last.start, last.end) && gpu_stays) {
    // NCCL's and the driver's own threads call CUDA too.
    const bool is_main = static_cast<std::int32_t>(before.thread) == ring_.identity.pid;
    if (last.function == 0 && !is_main && !name_of(gpu).starts_with("nccl")) return;
    describe(Doing::outside, 0, 0, gpu.start);
    row.function = rows.intern(name_of(gpu));
  } else if (last.function != 0) {
    const bool busy = last.end > time_ || !gpu_stays;
    describe(busy ? Doing::busy : Doing::outside, last.function, last.site, last.end);
  } else {
    return;
  }
  rows.add(row);
}

void Observer::keep_unfinished(const Sight& before, const Sight& after, bool stays) {
  Unfinished own{calls_.of(before.thread).batch, {}, {}};
  if (stays) {
    const ring::OpenCall& open = before.call;
    own.calls.push_back({.start = open.start,
                         .duration = std::max(time_, open.start) - open.start,
                         .id = open.id,
                         .site = open.site,
                         .function = open.function,
                         .thread = before.thread,
                         .ending = record::CallEnd::never_returned});
  }
  for (std::size_t at = 0; at < std::min(before.folds.size(), after.folds.size()); ++at) {
    record::MpiPoll fold = before.folds[at];
    if (fold.start != after.folds[at].start || fold.site != after.folds[at].site) break;
    // Its fields may be of two successive polls.
    fold.inside = std::min(fold.inside, fold.duration);
    fold.between = std::min(fold.between, fold.duration - fold.inside);
    own.folds.push_back(fold);
  }
  if (!own.calls.empty() || !own.folds.empty()) unfinished_.emplace(before.thread, std::move(own));
}

record::Batch Observer::unfinished() const {
  record::Batch batch;
  for (const auto& entry : unfinished_) {
    for (const record::MpiCall& call : entry.second.calls) batch.add(call);
    for (const record::MpiPoll& fold : entry.second.folds) batch.add(fold);
  }
  return batch;
}

bool Observer::is_worth_keeping() const {
  if (cuda_ == record::SourceState::recording) return true;
  if (finished_mpi_) return false;
  return started_mpi_ || !unfinished_.empty() || ring_.whereabouts.nccl_members != 0;
}

}  // namespace tcmpi::state
