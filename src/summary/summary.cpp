#include "summary/summary.hpp"

#include "summary/byte_sum.hpp"

namespace tcmpi::summary {
namespace {

using record::ActivityKind;

enum HostLayer : std::uint8_t { stalled, in_mpi, in_cuda };
enum GpuLayer : std::uint8_t { compute, nccl, copies };

// Enough for any program but one that makes contexts or loads libraries without end.
constexpr std::size_t most_descriptions = 4096;

}  // namespace

template <class Change>
void Summary::change_all_times(Change change) {
  change(host_);
  change(idle_gpu_);
  for (auto& gpu : gpus_) change(gpu.second);
}

Summary::Summary(ThreadId main_thread, Ticks start) : main_thread_(main_thread) {
  change_all_times([&](LayeredTime& time) { time.start_at(start); });
}

template <class Record>
void Summary::keep(Record row) {
  if (kept_.rows<Record>().size() == most_descriptions) return;
  auto* bytes = reinterpret_cast<std::byte*>(&row);
  for (const Column& column : Record::schema().columns) {
    if (std::string_view(column.style.unit) != as::string.unit) continue;
    column.store(bytes, names_.keep(static_cast<StringId>(column.load(bytes))));
  }
  kept_.add(row);
}

void Summary::add(const record::Batch& batch) {
  for (const auto& [id, text] : batch.strings) names_.define(id, text);
  add_descriptions(batch);
  for (const record::HoldChange& change : batch.rows<record::HoldChange>()) {
    change_all_times([&](LayeredTime& time) { time.add(change); });
    clock_.add(change);
    remarkable_.holds |= bit_of(change.hold);
    if (record::is_programs_own(change.hold)) ++remarkable_.hold_changes;
  }
  for (const record::Gap& gap : batch.rows<record::Gap>()) add_gap(gap);
  for (const record::MpiCall& call : batch.rows<record::MpiCall>()) add_mpi_call(call);
  for (const record::MpiPoll& fold : batch.rows<record::MpiPoll>()) add_fold(fold);
  transfers_.add(batch, clock_, names_);
  nccl_calls_.add(batch);
  ranges_.add(batch, clock_, names_, activities_);
  cuda_calls_.add(batch, clock_, names_, activities_, [&](const record::CudaCall& call) {
    if (call.thread == main_thread_) host_.add(in_cuda, call.start, call.duration);
  });
  add_gpu_work(batch);
}

void Summary::add_descriptions(const record::Batch& batch) {
  for (const auto& row : batch.rows<record::Anchor>()) keep(row);
  for (const auto& row : batch.rows<record::ClockProbe>()) keep(row);
  for (const auto& row : batch.rows<record::NcclMember>()) keep(row);
  for (const auto& row : batch.rows<record::Module>()) keep(row);
  for (const auto& row : batch.rows<record::Device>()) keep(row);
  for (const auto& row : batch.rows<record::Context>()) keep(row);
  for (const auto& row : batch.rows<record::GpuPlace>()) keep(row);
  for (const auto& row : batch.rows<record::GpuLink>()) keep(row);
  for (const auto& row : batch.rows<record::SourceChange>()) {
    keep(row);
    if (row.source == record::Source::mpi) {
      finishing_mpi_ = row.state == record::SourceState::finished;
    }
  }
}

void Summary::add_mpi_call(const record::MpiCall& call) {
  if (call.depth != 0) return;
  const StringId function = names_.keep(call.function);
  const std::string& name = names_.text(function);
  const Ticks end = call.start + call.duration;
  const bool starts = !started_mpi_ && record::starts_mpi(name);
  const bool ends = finishing_mpi_ && record::ends_mpi(name);
  if (starts) {
    started_mpi_ = true;
    main_thread_ = call.thread;
    polling_ = {};
    change_all_times([&](LayeredTime& time) { time.start_at(end); });
  }
  if (ends) change_all_times([&](LayeredTime& time) { time.stop_at(call.start); });
  if (starts || ends || call.ending == record::CallEnd::never_returned) {
    keep(call);
  } else {
    activities_.add({.site = call.site, .name = function, .kind = ActivityKind::mpi_call},
                    clock_.applied_to(call).duration);
  }
  if (call.thread != main_thread_) {
    remarkable_.on_other_threads += call.duration;
    return;
  }
  last_call_end_ = std::max(last_call_end_, end);
  if (!record::reads_clock(name)) host_.add(in_mpi, call.start, call.duration);
}

void Summary::add_fold(const record::MpiPoll& fold) {
  const StringId function = names_.keep(fold.function);
  Activities::count(
      activities_.find({.site = fold.site, .name = function, .kind = ActivityKind::mpi_call}),
      fold.calls, fold.inside, fold.shortest, fold.longest);
  const bool waits = !record::reads_clock(names_.text(function));
  if (fold.thread != main_thread_) {
    if (waits) remarkable_.on_other_threads += fold.inside;
    return;
  }
  const Ticks end = fold.start + fold.duration;
  last_call_end_ = std::max(last_call_end_, end);
  if (!waits) return;
  polling_ += fold.inside + fold.between;
  // The folds of different functions interleave.
  remarkable_.between_polls += std::max(polled_until_, end) - std::max(polled_until_, fold.start) -
                               fold.inside - fold.between;
  polled_until_ = std::max(polled_until_, end);
}

void Summary::add_gap(const record::Gap& gap) {
  if (gap.cause == record::GapCause::stall) {
    if (gap.thread == main_thread_) host_.add(stalled, gap.start, gap.duration);
  } else if (const auto [first, is_new] = losses_.try_emplace(gap.cause, gap); !is_new) {
    first->second.lost += gap.lost;
  }
}

LayeredTime& Summary::gpu(std::uint32_t device) {
  return gpus_.try_emplace(device, idle_gpu_).first->second;
}

void Summary::add_gpu_work(const record::Batch& batch) {
  for (const record::Kernel& kernel : batch.rows<record::Kernel>()) {
    const StringId name = names_.keep_if_room(kernel.name);
    activities_.add({.name = name, .kind = ActivityKind::kernel, .mma = kernel.mma},
                    kernel.duration);
    gpu(kernel.device)
        .add(record::is_nccl_kernel(names_.text(name)) ? nccl : compute, kernel.start,
             kernel.duration);
  }
  for (const record::Copy& copy : batch.rows<record::Copy>()) {
    record::ActivityTotal& total = activities_.find({.kind = ActivityKind::copy,
                                                     .copy_kind = copy.kind,
                                                     .from_memory = copy.from_memory,
                                                     .to_memory = copy.to_memory});
    Activities::count(total, 1, copy.duration, copy.duration, copy.duration);
    total.bytes = byte_sum(total.bytes, copy.bytes);
    gpu(copy.device).add(copies, copy.start, copy.duration);
  }
}

record::Batch Summary::snapshot(Ticks now, bool ended) const {
  record::Batch batch = kept_;
  names_.write(batch);
  transfers_.write(batch);
  nccl_calls_.write(batch);
  for (const auto& loss : losses_) batch.add(loss.second);
  Activities activities = activities_;
  cuda_calls_.finish(activities);
  ranges_.finish(clock_(now), activities);
  activities.write(batch);

  const Ticks until = started_mpi_ && !ended ? last_call_end_ : now;
  const LayeredTime::Totals host = LayeredTime(host_).finish(until);
  Ticks mpi = host.layers[in_mpi];
  if (mpi != record::unknown_ticks) {
    const Ticks others = host.layers[stalled] + std::max(Ticks{}, host.layers[in_cuda]);
    mpi = std::min(mpi + polling_, host.recorded - others);
  }
  record::HostTotal total = remarkable_;
  total.recorded = host.recorded;
  total.stalled = host.layers[stalled];
  total.mpi = mpi;
  total.cuda_blocked = host.layers[in_cuda];
  total.between_polls = std::max(total.between_polls, Ticks{});
  batch.add(total);
  for (const auto& [device, time] : gpus_) {
    const auto layers = LayeredTime(time).finish(until).layers;
    batch.add(record::GpuTotal{layers[compute], layers[nccl], layers[copies], device});
  }
  return batch;
}

}  // namespace tcmpi::summary
