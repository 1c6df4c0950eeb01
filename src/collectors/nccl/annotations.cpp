#include "collectors/nccl/annotations.hpp"

#include <cstring>

#include "collectors/nccl/thread_state.hpp"

namespace tcmpi::nccl {
namespace {

using collector::ThreadRecorder;
using record::NcclFunction;

// The schemas' numbers and layouts are those of src/include/nvtx.h and nvtx_payload_schemas.h.
constexpr std::uint64_t first_schema = 1U << 24;

NcclFunction function_of(std::uint64_t schema) {
  switch (schema - first_schema) {
    case 4:
      return NcclFunction::all_gather;
    case 5:
      return NcclFunction::all_reduce;
    case 6:
      return NcclFunction::broadcast;
    case 7:
      return NcclFunction::reduce_scatter;
    case 8:
      return NcclFunction::reduce;
    case 9:
      return NcclFunction::send;
    case 10:
      return NcclFunction::receive;
    case 16:
      return NcclFunction::all_to_all;
    case 17:
      return NcclFunction::gather;
    case 18:
      return NcclFunction::scatter;
    default:
      return NcclFunction::unknown;
  }
}

/// The forms of ncclCommInitRank, ncclCommDestroy and ncclCommAbort. A split gives its parent's.
bool gives_place(std::uint64_t schema) {
  const std::uint64_t number = schema - first_schema;
  return number == 0 || number == 2 || number == 3 || number == 11 || number == 12;
}

template <class Field>
Field field_at(Payload payload, std::size_t offset) {
  Field field{};
  if (offset + sizeof field <= payload.bytes.size()) {
    std::memcpy(&field, &payload.bytes[offset], sizeof field);
  }
  return field;
}

/// The size, and then any peer or root. Since NCCL 2.25 the communicator's id comes before them.
Annotated arguments_in(Payload payload, NcclFunction function) {
  const bool only_size =
      function == NcclFunction::all_gather || function == NcclFunction::all_to_all;
  const std::size_t start = payload.bytes.size() > (only_size ? 8 : 16) ? 8 : 0;
  return {.function = function,
          .communicator = start != 0 ? field_at<std::uint64_t>(payload, 0) : 0,
          .bytes = field_at<std::int64_t>(payload, start),
          .peer = pattern_of(function) != record::Pattern::barrier
                      ? field_at<std::int32_t>(payload, start + 8)
                      : record::no_position};
}

void look_for_place(ThreadRecorder& recorder, Payload payload) {
  constexpr std::size_t size_with_id = 24;
  if (!gives_place(payload.schema) || payload.bytes.size() < size_with_id) return;
  const auto id = field_at<std::uint64_t>(payload, 0);
  if (id == 0) return;  // it is still starting, in a group or in the background
  collector::guarded(recorder, [&] {
    learn_place(recorder, id, field_at<std::int32_t>(payload, 8),
                field_at<std::int32_t>(payload, 12));
  });
}

/// A plugin hears nothing of a one-rank communicator's collectives, or of those by copy engines.
/// Any other call that it missed was refused by NCCL.
bool may_escape_the_plugin(const Member& member, NcclFunction function) {
  if (member.witness() == Witness::annotations) return true;
  if (is_point_to_point(function)) return false;
  const bool suits_copy_engines =
      function == NcclFunction::all_gather || is_made_of_pieces(function);
  return member.row().size == 1 ||
         (member.witness() == Witness::plugin_v5 && member.row().nodes == 1 && suits_copy_engines);
}

void record_unless_plugin_did(ThreadRecorder& recorder, ThreadState& state) {
  const Annotated& call = state.call;
  const bool is_transfer = is_point_to_point(call.function);
  if (state.plugin_saw_call || (call.bytes == 0 && !is_transfer)) return;
  Member& member = find_member(recorder, call.communicator);
  if (!may_escape_the_plugin(member, call.function)) return;
  const std::uint64_t sequence =
      is_transfer ? member.next_transfer(call.function, call.peer)
                  : member.next_collective({state.entered, call.bytes, call.peer, call.function});
  if (!recorder.gate().open()) return;
  if (state.group == 0) state.group = recorder.next_id();
  record_call(recorder, member,
              {.time = state.entered,
               .group = state.group,
               .sequence = sequence,
               .bytes = call.bytes,
               .peer = call.peer,
               .function = call.function});
}

void end_group(ThreadRecorder& recorder, ThreadState& state) {
  if (state.unlaunched != nullptr && !state.several_unlaunched) {
    recorder.append(record::NcclLaunch{.start = state.entered,
                                       .duration = recorder.now() - state.entered,
                                       .id = recorder.next_id(),
                                       .group = state.group,
                                       .member = state.unlaunched->row().index,
                                       .thread = recorder.thread()});
  }
  state.group = 0;
  state.unlaunched = nullptr;
  state.several_unlaunched = false;
}

}  // namespace

Range enter_range(ThreadRecorder& recorder, std::string_view name, Payload payload) noexcept {
  ++recorder.nccl_calls;
  recorder.enter_gpu_call(name);
  if (!collector::orders().traces(record::Source::nccl)) {
    static std::atomic_flag said;
    if (!said.test_and_set()) recorder.note(record::Source::nccl, record::SourceState::left_out);
    return Range::other;
  }
  ThreadState& state = this_thread;
  if (const NcclFunction function = function_of(payload.schema);
      function != NcclFunction::unknown) {
    state.call = arguments_in(payload, function);
    state.plugin_saw_call = false;
    state.entered = recorder.now();
    return Range::operation;
  }
  if (name == "ncclGroupStart") {
    ++state.group_depth;
    return Range::group_start;
  }
  if (name == "ncclGroupEnd" || name == "ncclGroupSimulateEnd") {
    state.group_depth = std::max(0, state.group_depth - 1);
    if (state.group_depth == 0 && name == "ncclGroupSimulateEnd") state.calls_held = 0;
    if (state.group_depth == 0) record_held_calls(recorder);
    state.ends_group = true;
    state.entered = recorder.now();
    return Range::group_end;
  }
  look_for_place(recorder, payload);
  return Range::other;
}

void leave_range(ThreadRecorder& recorder, Range range, Payload payload) noexcept {
  if (range == Range::unseen) return;
  --recorder.nccl_calls;
  recorder.leave_gpu_call();
  ThreadState& state = this_thread;
  if (range == Range::group_end) state.ends_group = false;
  if (range == Range::operation) {
    collector::guarded(recorder, [&] { record_unless_plugin_did(recorder, state); });
    state.call.function = NcclFunction::unknown;
  }
  if (range != Range::other) {
    if (state.group_depth == 0) end_group(recorder, state);
  } else if (collector::orders().traces(record::Source::nccl)) {
    look_for_place(recorder, payload);
  }
}

}  // namespace tcmpi::nccl
