// Loaded by NCCL itself, through NCCL_PROFILER_PLUGIN, so a statically linked NCCL finds it too.
#include <utility>

#include "collectors/nccl/plugin_abi.hpp"
#include "collectors/nccl/thread_state.hpp"
#include "collectors/nccl/words.hpp"

namespace tcmpi::nccl {
namespace {

using collector::ThreadRecorder;
using record::NcclFunction;

/// NCCL uses a handle after its event has stopped, and on other threads, so it points at nothing.
struct Handle {
  static constexpr std::uintptr_t captured = 1;
  static constexpr std::uintptr_t numbered = 2;  ///< a call that its task need not number
  static constexpr std::uintptr_t launch = 4;
  static constexpr int flag_bits = 3;

  std::uintptr_t bits = 0;

  static Handle of(std::uint64_t id, std::uintptr_t flags) { return {id << flag_bits | flags}; }
  static Handle from(const void* pointer) { return {reinterpret_cast<std::uintptr_t>(pointer)}; }

  /// 0 for what is not recorded.
  [[nodiscard]] std::uint64_t id() const { return bits >> flag_bits; }
  [[nodiscard]] bool is(std::uintptr_t flag) const { return (bits & flag) != 0; }
  [[nodiscard]] void* pointer() const {
    return reinterpret_cast<void*>(bits);  // NOLINT(performance-no-int-to-ptr): never followed
  }
};

/// A graph is often captured during a pause and replayed after it.
Handle start_group(ThreadRecorder& recorder, const Group& group) {
  const ring::Gate::State gate = recorder.gate();
  const bool recorded = gate.open() || (group.captured && !gate.closed_for_good());
  if (recorded && this_thread.group == 0) this_thread.group = recorder.next_id();
  return Handle::of(recorded ? this_thread.group : 0, 0);
}

Ticks time_of_call(const ThreadRecorder& recorder) {
  return this_thread.call.function != NcclFunction::unknown ? this_thread.entered : recorder.now();
}

/// `call` lacks only its group and its time.
Handle add_call(ThreadRecorder& recorder, const Member& member, Handle group, record::NcclCall call,
                bool numbered) {
  this_thread.plugin_saw_call = true;
  const std::uintptr_t flags =
      (call.captured != 0 ? Handle::captured : 0) | (numbered ? Handle::numbered : 0);
  if (group.id() == 0) return Handle::of(0, flags);
  call.group = group.id();
  call.time = time_of_call(recorder);
  return Handle::of(record_call(recorder, member, call), flags);
}

int root_of(NcclFunction function, int root) {
  return pattern_of(function) != record::Pattern::barrier ? root : record::no_position;
}

Handle start_call(ThreadRecorder& recorder, Member& member, Handle group,
                  const CollectiveCall& call) {
  const NcclFunction function = word_for(recorder, call.function).function;
  const Word type = word_for(recorder, call.type);
  const std::int64_t bytes = bytes_of(call.count, type);
  const int root = root_of(function, call.root);
  return add_call(
      recorder, member, group,
      {.sequence = member.next_collective({time_of_call(recorder), bytes, root, function}),
       .bytes = bytes,
       .peer = root,
       .type = name_of_type(recorder, type),
       .function = function,
       .captured = call.captured},
      true);
}

/// NCCL names each piece of an AlltoAll, a Gather or a Scatter "Send" or "Recv", and no peer.
Handle start_call(ThreadRecorder& recorder, Member& member, Handle group, const PeerCall& call) {
  ThreadState& state = this_thread;
  const bool annotated = state.call.function != NcclFunction::unknown;
  if (annotated && state.plugin_saw_call) return {state.pieces};
  const Word type = word_for(recorder, call.type);
  record::NcclCall row{
      .bytes = bytes_of(call.count, type),
      .peer = annotated ? state.call.peer : record::no_position,
      .type = name_of_type(recorder, type),
      .function = annotated ? state.call.function : word_for(recorder, call.function).function,
      .captured = call.captured};
  if (annotated) {
    row.sequence = is_point_to_point(row.function)
                       ? member.next_transfer(row.function, row.peer)
                       : member.next_collective({state.entered, row.bytes, row.peer, row.function});
  }
  state.pieces = add_call(recorder, member, group, row, annotated).bits;
  return {state.pieces};
}

Handle start_launch(ThreadRecorder& recorder, const Member& member, Handle group) {
  ThreadState& state = this_thread;
  state.unlaunched = nullptr;
  state.launch = {};
  if (group.id() == 0) return {};
  state.launch = {.start = recorder.now(),
                  .id = recorder.next_id(),
                  .group = group.id(),
                  .member = member.row().index,
                  .thread = recorder.thread()};
  return Handle::of(0, Handle::launch);
}

/// A plan follows its launch at once, or else comes on CUDA's callback thread.
void start_plan(ThreadRecorder& recorder) {
  const std::uint64_t launch = std::exchange(this_thread.launch.id, 0);
  this_thread.plan = launch != 0 ? launch : recorder.next_id();
}

bool is_recorded(const ThreadRecorder& recorder, Handle call) {
  const bool enqueues =
      this_thread.ends_group || this_thread.call.function != NcclFunction::unknown;
  const bool replayed_in_a_pause =
      call.is(Handle::captured) && !enqueues && !recorder.gate().open();
  return call.id() != 0 && !replayed_in_a_pause;
}

void add_task(ThreadRecorder& recorder, Handle call, const CollectiveTask& task) {
  if (!is_recorded(recorder, call)) return;
  recorder.append(record::NcclTask{.call = call.id(),
                                   .plan = this_thread.plan,
                                   .peer = record::no_position,
                                   .algorithm = word_for(recorder, task.algorithm).id,
                                   .protocol = word_for(recorder, task.protocol).id,
                                   .channels = task.channels});
}

void add_task(ThreadRecorder& recorder, Member& member, Handle call, const PeerTask& task) {
  record::NcclTask row{
      .call = call.id(), .plan = this_thread.plan, .peer = task.peer, .channels = task.channels};
  // A captured one comes once on some members, and at each replay on others.
  if (!call.is(Handle::numbered) && !call.is(Handle::captured)) {
    row.sequence = member.next_transfer(word_for(recorder, task.function).function, task.peer);
  }
  if (is_recorded(recorder, call)) recorder.append(row);
}

Handle start_event(ThreadRecorder& recorder, Member& member, const EventV5& event) {
  const Handle parent = Handle::from(event.parent);
  switch (event.type) {
    case event::group:
      if (recorder.nccl_calls == 0) this_thread.group = 0;  // no annotation ended the last
      return start_group(recorder, event.group);
    case event::collective_call:
      return start_call(recorder, member, parent, event.collective_call);
    case event::peer_call:
      return start_call(recorder, member, parent, event.peer_call);
    case event::launch:
      return start_launch(recorder, member, parent);
    case event::plan:
      start_plan(recorder);
      return {};
    case event::collective_task:
      add_task(recorder, parent, event.collective_task);
      return {};
    case event::peer_task:
      add_task(recorder, member, parent, event.peer_task);
      return {};
    default:
      return {};
  }
}

/// Version 4 tells only of plans and their tasks. The launch lies since the thread's last plan.
void start_plan_v4(ThreadRecorder& recorder, const Member& member) {
  ThreadState& state = this_thread;
  const Ticks now = recorder.now();
  const Ticks since = std::max(state.entered, state.launch.start + state.launch.duration);
  state.plan = recorder.gate().open() ? recorder.next_id() : 0;
  state.launch = {.start = since != Ticks{} ? since : now - collector::ticks_in(millisecond),
                  .id = state.plan,
                  .group = state.plan,
                  .member = member.row().index,
                  .thread = recorder.thread()};
  state.launch.duration = now - state.launch.start;
  if (state.plan != 0) recorder.append(state.launch);
}

Handle add_call_v4(ThreadRecorder& recorder, const Member& member, const record::NcclCall& call) {
  const Handle handle = add_call(recorder, member, Handle::of(this_thread.plan, 0), call, true);
  this_thread.unlaunched = nullptr;
  return handle;
}

Handle start_event(ThreadRecorder& recorder, Member& member, const EventV4& event) {
  if (event.type == event::plan) {
    start_plan_v4(recorder, member);
  } else if (event.type == event::collective_task) {
    const CollectiveTask& task = event.collective_task;
    const NcclFunction function = word_for(recorder, task.function).function;
    const Word type = word_for(recorder, task.type);
    // NCCL counts each function by itself, and has turned these two into bytes.
    const bool untyped =
        function == NcclFunction::all_gather || function == NcclFunction::broadcast;
    // Tasks need not come in the order of their calls, so they are not fit to be compared.
    member.next_collective(
        {recorder.now(), record::unknown_bytes, record::no_position, NcclFunction::unknown});
    const std::uint64_t sequence = task.sequence << 8 | static_cast<unsigned>(function);
    add_task(recorder,
             add_call_v4(recorder, member,
                         {.sequence = sequence,
                          .bytes = bytes_of(task.count, type),
                          .peer = root_of(function, task.root),
                          .type = untyped ? 0 : name_of_type(recorder, type),
                          .function = function}),
             task);
  } else if (event.type == event::peer_task) {
    const PeerTask& task = event.peer_task;
    const NcclFunction function = word_for(recorder, task.function).function;
    const Word type = word_for(recorder, task.type);
    add_task(recorder, member,
             add_call_v4(recorder, member,
                         {.sequence = member.next_transfer(function, task.peer),
                          .bytes = bytes_of(task.count, type),
                          .peer = task.peer,
                          .type = name_of_type(recorder, type),
                          .function = function}),
             task);
  }
  return {};
}

template <class Event>
Result start(void* context, void** handle, const Event* event) {
  *handle = nullptr;
  ThreadRecorder* recorder = context != nullptr ? collector::recorder() : nullptr;
  if (recorder == nullptr) return success;
  collector::guarded(*recorder, [&] {
    *handle = start_event(*recorder, *static_cast<Member*>(context), *event).pointer();
  });
  return success;
}

Result stop(void* handle) {
  ThreadRecorder* recorder =
      Handle::from(handle).is(Handle::launch) ? collector::recorder() : nullptr;
  if (recorder == nullptr) return success;
  record::NcclLaunch& launch = this_thread.launch;
  launch.duration = recorder->now() - launch.start;
  recorder->append(launch);
  return success;
}

void* join(Witness witness, const char* name, record::NcclMember row) {
  collector::record_after_fork();
  ThreadRecorder* recorder = collector::recorder();
  Member* member = nullptr;
  if (recorder != nullptr && collector::orders().traces(record::Source::nccl)) {
    row.name = name != nullptr ? recorder->intern(name) : 0;
    collector::guarded(*recorder, [&] { member = &add_member(*recorder, row, witness); });
  }
  return member;
}

Result init_v5(void** context, std::uint64_t id, int* mask, const char* name, int nodes, int size,
               int position, void* /*logger*/) {
  *context = join(Witness::plugin_v5, name,
                  {.id = id, .size = size, .position = position, .nodes = nodes});
  if (*context != nullptr) *mask = event::wanted_of_v5;
  return success;
}

Result init_v4(void** context, int* mask, const char* name, std::uint64_t id, int nodes, int size,
               int position, void* /*logger*/) {
  *context = join(Witness::plugin_v4, name,
                  {.id = id, .size = size, .position = position, .nodes = nodes});
  if (*context != nullptr) *mask = event::wanted_of_v4;
  return success;
}

Result change_state(void* /*handle*/, int /*state*/, void* /*arguments*/) { return success; }

Result finalize(void* /*context*/) { return success; }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NCCL looks for these names
extern "C" const PluginV5 ncclProfiler_v5{"tcmpi", init_v5, start, stop, change_state, finalize};
extern "C" const PluginV4 ncclProfiler_v4{"tcmpi", init_v4, start, stop, change_state, finalize};
// NOLINTEND(readability-identifier-naming)

}  // namespace tcmpi::nccl
