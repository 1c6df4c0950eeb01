// Where a process stood when its parent last looked. docs/file-format.md explains each column.
#pragma once

#include "records/mpi.hpp"

namespace tcmpi::record {

struct ProcessState {
  TCMPI_TABLE(ProcessState, "state",
              (Ticks, time, as::ticks),  // host events are whole up to here
              (Nanos, realtime, as::nanos),
              (Ticks, gpu_whole_until, as::ticks),  // 0 where that is not known
              (std::int32_t, signal, as::number),   // one that asked the job to end, or 0
              (std::uint8_t, concurrent, as::number),
              (std::uint8_t, finished_mpi, as::number),
              (std::uint8_t, messages_known, as::number),
              (std::uint8_t, all_channels, as::number));
};

enum class Doing : std::uint8_t {
  outside = 0,  ///< the function is that of its last call
  in_mpi = 1,
  polling = 2,
  in_gpu_call = 3,  ///< of CUDA or NCCL
  busy = 4,         ///< it went from call to call while the parent looked
};

/// Which of a thread's open operations must end before it goes on.
enum class Needs : std::uint8_t { unknown = 0, all = 1, any = 2, abort = 3 };

struct ThreadState {
  TCMPI_TABLE(ThreadState, "thread_state",
              (Nanos, lasted, as::nanos),
              (std::uint64_t, address, as::number),
              (StringId, module, as::string),
              (StringId, build_id, as::string),
              (StringId, function, as::string),
              (StringId, last_call, as::string),
              (ThreadId, thread, as::number),
              (std::int32_t, code, as::number),  // given to MPI_Abort
              (Doing, doing, as::number),
              (Needs, needs, as::number));
};

enum class OperationKind : std::uint8_t {
  unknown = 0,
  send = 1,
  receive = 2,
  probe = 3,
  collective = 4,
};

/// An operation that has begun and not ended.
struct OpenOperation {
  TCMPI_TABLE(OpenOperation, "open_operation",
              (std::uint64_t, sequence, as::number),
              (ThreadId, thread, as::number),  // that waits for it, or 0
              (std::uint32_t, communicator, as::number),
              (Rank, peer, as::rank),  // or the root
              (std::int32_t, position, as::number),  // of the peer, where its rank is not known
              (std::int32_t, tag, as::number),
              (StringId, function, as::string),
              (OperationKind, kind, as::number),
              (std::uint8_t, posted, as::number));  // by an earlier call, and so already counted
};

enum class GroupKind : std::uint8_t { communicator = 0, window = 1, nccl = 2 };

/// This process's place in a communicator, and how far it has come there.
struct CommunicatorState {
  TCMPI_TABLE(CommunicatorState, "communicator_state",
              (std::uint64_t, id, as::number),
              (std::uint64_t, collectives, as::number),
              (std::uint32_t, index, as::number),
              (std::int32_t, size, as::number),
              (std::int32_t, remote_size, as::number),
              (std::int32_t, position, as::number),
              (Rank, leader, as::rank),
              (GroupKind, kind, as::number));
};

/// One of the latest collectives on a communicator.
struct RecentCollective {
  TCMPI_TABLE(RecentCollective, "recent_collective",
              (std::uint64_t, sequence, as::number),
              (std::int64_t, bytes, as::bytes),  // only NCCL's, as is the age; else -1
              (Nanos, age, as::nanos),
              (std::uint32_t, communicator, as::number),
              (std::int32_t, root, as::number),  // MPI's rank, or NCCL's position
              (StringId, function, as::string));
};

/// The sends that were posted, or the receives that have ended, on one channel.
struct ChannelCount {
  TCMPI_TABLE(ChannelCount, "channel_count",
              (std::uint64_t, count, as::number),
              (std::uint32_t, communicator, as::number),
              (Rank, peer, as::rank),
              (std::int32_t, tag, as::number),
              (Direction, direction, as::number));
};

/// Set in the index of NCCL's communicators, which are numbered apart from MPI's.
constexpr std::uint32_t nccl_index_bit = 1U << 31;

using StateTables = Tables<ProcessState, ThreadState, OpenOperation, CommunicatorState,
                           RecentCollective, ChannelCount>;

}  // namespace tcmpi::record
