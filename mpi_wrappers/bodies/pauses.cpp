#include "bodies/pauses.hpp"

namespace tcmpi::mpi {
namespace {

// A program that numbers its tags has a new channel for every message.
constexpr std::size_t most_channels = 4096;

void write_counts(ThreadRecorder& recorder, State& state) {
  const record::OperationId place = ++state.last_operation;
  for (const auto& [channel, count] : state.skipped) {
    recorder.append(record::MpiSkipped{.operation = place,
                                       .count = count,
                                       .communicator = channel.communicator,
                                       .peer = channel.peer,
                                       .tag = channel.tag,
                                       .lane = channel.lane,
                                       .direction = channel.direction});
  }
  state.skipped.clear();
}

}  // namespace

void count_skipped(ThreadRecorder& recorder, State& state, const record::MpiPost& post) {
  if (recorder.gate().closed_for_good()) return;
  state.behind = true;
  ++state.skipped[{post.communicator, post.peer, post.tag, post.lane, post.direction}];
  if (state.skipped.size() == most_channels) write_counts(recorder, state);
}

void catch_up(ThreadRecorder& recorder, State& state) {
  state.behind = false;
  write_counts(recorder, state);
  const auto write_if_unrecorded = [&](Pending& pending) {
    if (std::exchange(pending.unrecorded, false)) recorder.append(pending.post);
  };
  state.requests.for_each([&](Pending& pending) {
    write_if_unrecorded(pending);
    if (pending.attachment) write_if_unrecorded(pending.attachment->send);
  });
}

}  // namespace tcmpi::mpi
