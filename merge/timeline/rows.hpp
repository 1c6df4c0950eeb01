// The rows of the timeline. docs/file-format.md explains each column.
#pragma once

#include <string_view>

#include "records/all.hpp"

namespace tcmpi::timeline {

/// A row's position in its table, which is the event's id.
using RowId = std::int64_t;
constexpr RowId no_row = -1;

/// For a time or an error that was not measured.
constexpr Nanos unknown_time = INT64_MIN;

constexpr bool was_recorded(record::SourceState state) {
  return state == record::SourceState::recording || state == record::SourceState::finished;
}

enum class Ending : std::uint8_t { missing = 0, exited = 1, signalled = 2, unknown = 3 };

/// One row for each rank of the job, in their order.
struct Process {
  TCMPI_TABLE(Process, "rank",
              (Nanos, first, as::nanos),
              (Nanos, last, as::nanos),
              (Nanos, init_end, as::nanos),
              (Nanos, finalize_start, as::nanos),
              (Nanos, clock_offset, as::nanos),
              (Nanos, clock_error, as::nanos),
              (std::int64_t, clock_drift_ppb, as::number),
              (std::uint64_t, host_events_lost, as::number),
              (std::uint64_t, gpu_events_lost, as::number),
              (Rank, rank, as::rank),
              (std::int32_t, clock, as::number),
              (StringId, host, as::string),
              (StringId, cpus, as::string),
              (StringId, mpi_detail, as::string),
              (StringId, cuda_detail, as::string),
              (ThreadId, main_thread, as::number),
              (std::int32_t, exit_code, as::number),
              (Ending, ending, as::number),
              (record::SourceState, mpi, as::number),
              (record::SourceState, cuda, as::number),
              (record::SourceState, nvtx, as::number));

  [[nodiscard]] bool present() const { return ending != Ending::missing; }

  /// Whether a moment without an MPI call in the tables was really without one.
  [[nodiscard]] bool mpi_is_whole() const {
    return was_recorded(mpi) && mpi_detail == 0 && host_events_lost == 0;
  }

  /// The same for GPU work and CUDA calls.
  [[nodiscard]] bool cuda_is_whole() const {
    return cuda == record::SourceState::finished && host_events_lost + gpu_events_lost == 0;
  }
};

/// A point of the map from a clock's own time to the timeline's.
struct ClockKnot {
  TCMPI_TABLE(ClockKnot, "clock_knot",
              (Nanos, local, as::nanos),
              (Nanos, time, as::nanos),
              (std::int32_t, clock, as::number));
};

struct MpiCall {
  TCMPI_TABLE(MpiCall, "mpi_call",
              (Nanos, start, as::nanos),
              (Nanos, duration, as::nanos),
              (std::uint64_t, site, as::number),
              (Rank, rank, as::rank),
              (ThreadId, thread, as::number),
              (StringId, function, as::string),
              (std::uint8_t, depth, as::number),
              (record::CallEnd, ending, as::number));
};

/// Reading the clock waits for nobody, and programs do it in the midst of their work.
constexpr bool reads_clock(std::string_view function) {
  return function == "MPI_Wtime" || function == "MPI_Wtick";
}

struct MpiPoll {
  TCMPI_TABLE(MpiPoll, "mpi_poll",
              (Nanos, start, as::nanos),
              (Nanos, duration, as::nanos),
              (Nanos, inside, as::nanos),
              (Nanos, between, as::nanos),
              (Nanos, shortest, as::nanos),
              (Nanos, longest, as::nanos),
              (std::uint64_t, calls, as::number),
              (std::uint64_t, site, as::number),
              (Rank, rank, as::rank),
              (ThreadId, thread, as::number),
              (StringId, function, as::string));
};

enum class MessageState : std::uint8_t {
  matched = 0,
  backwards = 1,  ///< matched, but received before it was sent
  only_sent = 2,
  only_received = 3,
};

struct Message {
  TCMPI_TABLE(Message, "message",
              (Nanos, start, as::nanos),
              (Nanos, duration, as::nanos),
              (std::int64_t, bytes, as::bytes),
              (RowId, send_call, as::row),
              (RowId, send_end_call, as::row),
              (RowId, receive_call, as::row),
              (RowId, receive_end_call, as::row),
              (RowId, communicator, as::row),
              (Rank, sender, as::rank),
              (Rank, receiver, as::rank),
              (std::int32_t, tag, as::number),
              (MessageState, state, as::number));
};

enum class CollectiveState : std::uint8_t {
  matched = 0,
  partial = 1,     ///< some member's part is missing
  mismatched = 2,  ///< the members called different functions, or named different roots
};

/// One collective operation, over all its ranks.
struct Collective {
  TCMPI_TABLE(Collective, "collective",
              (RowId, communicator, as::row),
              (std::uint64_t, sequence, as::number),
              (StringId, function, as::string),
              (Rank, root, as::rank),
              (std::int32_t, parts, as::number),
              (record::Pattern, pattern, as::number),
              (CollectiveState, state, as::number));
};

struct CollectivePart {
  TCMPI_TABLE(CollectivePart, "collective_part",
              (Nanos, start, as::nanos),
              (Nanos, duration, as::nanos),
              (std::int64_t, bytes_sent, as::bytes),
              (std::int64_t, bytes_received, as::bytes),
              (RowId, collective, as::row),
              (RowId, call, as::row),
              (RowId, end_call, as::row),
              (Rank, rank, as::rank));
};

struct Communicator {
  TCMPI_TABLE(Communicator, "communicator",
              (std::uint64_t, id, as::number),
              (std::int32_t, size, as::number),  // both groups of an inter-communicator
              (std::uint8_t, inter, as::number));
};

struct Member {
  TCMPI_TABLE(Member, "member",
              (RowId, communicator, as::row),
              (Rank, rank, as::rank),
              (Rank, leader, as::rank),
              (std::int32_t, position, as::number));
};

struct CudaCall {
  TCMPI_TABLE(CudaCall, "cuda_call",
              (Nanos, start, as::nanos),
              (Nanos, duration, as::nanos),
              (Rank, rank, as::rank),
              (ThreadId, thread, as::number),
              (StringId, function, as::string),
              (std::uint32_t, result, as::number),
              (record::CudaApi, api, as::number),
              (std::uint8_t, depth, as::number),
              (std::uint8_t, blocking, as::number));
};

// clang-format off
#define TCMPI_GPU_WORK_COLUMNS             \
  (Nanos, start, as::nanos),               \
  (Nanos, duration, as::nanos),            \
  (Nanos, shift, as::nanos),               \
  (RowId, call, as::row),                  \
  (RowId, device, as::row),                \
  (std::uint64_t, graph_node, as::number), \
  (Rank, rank, as::rank),                  \
  (std::uint32_t, context, as::number),    \
  (std::uint32_t, stream, as::number)
// clang-format on

struct Kernel {
  TCMPI_TABLE(Kernel, "kernel",
              TCMPI_GPU_WORK_COLUMNS,
              (StringId, name, as::string),
              (StringId, symbol, as::string),
              TCMPI_LAUNCH_SHAPE_COLUMNS);
};

struct Copy {
  TCMPI_TABLE(Copy, "copy",
              TCMPI_GPU_WORK_COLUMNS,
              (std::uint64_t, bytes, as::bytes),
              (RowId, from_device, as::row),
              (RowId, to_device, as::row),
              (record::CopyKind, kind, as::number),
              (record::Memory, from_memory, as::number),
              (record::Memory, to_memory, as::number));
};

struct CudaEvent {
  TCMPI_TABLE(CudaEvent, "cuda_event",
              (RowId, call, as::row),
              (Rank, rank, as::rank),
              (std::uint32_t, context, as::number),
              (std::uint32_t, stream, as::number),
              (std::uint32_t, event, as::number));
};

struct CudaWait {
  TCMPI_TABLE(CudaWait, "cuda_wait",
              (Nanos, start, as::nanos),
              (Nanos, duration, as::nanos),
              (RowId, call, as::row),
              (RowId, cuda_event, as::row),
              (Rank, rank, as::rank),
              (std::uint32_t, context, as::number),
              (std::uint32_t, stream, as::number),
              (record::WaitKind, kind, as::number));
};

struct Stream {
  TCMPI_TABLE(Stream, "stream",
              (RowId, device, as::row),
              (Rank, rank, as::rank),
              (std::uint32_t, context, as::number),
              (std::uint32_t, stream, as::number),
              (std::int32_t, priority, as::number),
              (record::StreamKind, kind, as::number));
};

struct Device {
  TCMPI_TABLE(Device, "device", TCMPI_DEVICE_COLUMNS, (StringId, host, as::string));
};

struct Range {
  TCMPI_TABLE(Range, "range",
              (Nanos, start, as::nanos),
              (Nanos, duration, as::nanos),
              (Rank, rank, as::rank),
              (ThreadId, thread, as::number),
              (StringId, name, as::string),
              (StringId, domain, as::string),
              (record::RangeKind, kind, as::number),
              (std::uint8_t, never_ended, as::number));
};

struct Gap {
  TCMPI_TABLE(Gap, "gap",
              (Nanos, start, as::nanos),
              (Nanos, duration, as::nanos),
              (std::uint64_t, lost, as::number),
              (Rank, rank, as::rank),
              (ThreadId, thread, as::number),
              (record::GapCause, cause, as::number));
};

struct Module {
  TCMPI_TABLE(Module, "module",
              (std::uint64_t, address, as::number),
              (std::uint64_t, size, as::bytes),
              (std::uint64_t, bias, as::number),
              (Rank, rank, as::rank),
              (StringId, path, as::string));
};

struct Warning {
  TCMPI_TABLE(Warning, "warning", (StringId, text, as::string));
};

/// A row that takes time.
template <class Row>
concept Timed = requires(Row row) {
  row.start + row.duration;
};

template <Timed Row>
constexpr Nanos end_of(const Row& row) {
  return row.start + row.duration;
}

}  // namespace tcmpi::timeline
