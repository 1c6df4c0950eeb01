// What the MPI wrappers record. docs/file-format.md explains each column.
#pragma once

#include "records/schema.hpp"

namespace tcmpi::record {

/// Unique within a process, and never 0.
using CallId = std::uint64_t;
/// Rises in the order in which a process posts its sends, receives and collectives.
using OperationId = std::uint64_t;

constexpr std::int32_t any_tag = -1;

enum class CallEnd : std::uint8_t { returned = 0, failed = 1, never_returned = 2 };

struct MpiCall {
  TCMPI_TABLE(MpiCall, "mpi_call",
              (Ticks, start, as::tick_time),
              (Ticks, duration, as::ticks),
              (CallId, id, as::serial),
              (std::uint64_t, site, as::number),
              (StringId, function, as::string),
              (ThreadId, thread, as::number),
              (std::uint8_t, depth, as::number),
              (CallEnd, ending, as::number));
};

/// A run of empty polls, or of clock readings, by one function.
struct MpiPoll {
  TCMPI_TABLE(MpiPoll, "mpi_poll",
              (Ticks, start, as::tick_time),
              (Ticks, duration, as::ticks),
              (Ticks, inside, as::ticks),
              (Ticks, between, as::ticks),  // pauses too short to hold any work
              (Ticks, shortest, as::ticks),
              (Ticks, longest, as::ticks),
              (std::uint64_t, calls, as::number),
              (std::uint64_t, site, as::number),
              (StringId, function, as::string),
              (ThreadId, thread, as::number));
};

enum class Direction : std::uint8_t { send = 0, receive = 1 };

/// A send or a receive was posted.
struct MpiPost {
  TCMPI_TABLE(MpiPost, "mpi_post",
              (OperationId, operation, as::serial),
              (CallId, call, as::serial),
              (std::int64_t, bytes, as::bytes),
              (std::uint32_t, communicator, as::number),
              (Rank, peer, as::rank),
              (std::int32_t, tag, as::number),
              (Direction, direction, as::number),
              (std::uint8_t, completed, as::number));  // within the same call
};

enum class Outcome : std::uint8_t { done = 0, cancelled = 1, freed = 2 };

/// An operation that outlived the call that posted it came to its end.
struct MpiCompletion {
  TCMPI_TABLE(MpiCompletion, "mpi_completion",
              (OperationId, operation, as::serial),
              (CallId, call, as::serial),
              (std::int64_t, bytes, as::bytes),
              (Rank, peer, as::rank),
              (std::int32_t, tag, as::number),
              (Outcome, outcome, as::number));
};

/// Whose leaving depends on whose entering.
enum class Pattern : std::uint8_t {
  unordered = 0,  ///< nothing can be assumed
  barrier = 1,    ///< nobody leaves before all have entered
  from_root = 2,  ///< whoever receives bytes leaves after the root has entered
  to_root = 3,    ///< the root leaves after all that send bytes have entered
};

/// One rank's part in a collective.
struct MpiCollective {
  TCMPI_TABLE(MpiCollective, "mpi_collective",
              (OperationId, operation, as::serial),
              (CallId, call, as::serial),
              (std::uint64_t, sequence, as::serial),
              (std::int64_t, bytes_sent, as::bytes),
              (std::int64_t, bytes_received, as::bytes),
              (std::uint32_t, communicator, as::number),
              (Rank, root, as::rank),
              (Pattern, pattern, as::number),
              (std::uint8_t, completed, as::number));
};

/// This process's place in a communicator. The merge gathers the members from all ranks' rows.
struct MpiCommunicator {
  TCMPI_TABLE(MpiCommunicator, "mpi_communicator",
              (std::uint64_t, id, as::number),  // equal on all members; 0 if its creation was not seen
              (CallId, call, as::serial),
              (std::uint32_t, index, as::number),
              (std::int32_t, size, as::number),
              (std::int32_t, remote_size, as::number),
              (std::int32_t, position, as::number),
(Rank, leader, as::rank));  // the first of its own group
};

}  // namespace tcmpi::record
