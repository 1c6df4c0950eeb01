// What the MPI wrappers record. docs/file-format.md explains each column.
#pragma once

#include <string_view>

#include "records/schema.hpp"

namespace tcmpi::record {

/// Unique within a process.
using CallId = std::uint64_t;
/// Stands for a call that was made during a pause.
constexpr CallId unrecorded_call = 0;
/// Rises in the order in which a process posts its sends, receives and collectives.
using OperationId = std::uint64_t;

constexpr std::int32_t any_tag = -1;
constexpr std::int64_t unknown_bytes = -1;

/// 0 for an ordinary message. Partitioned ones meet only their own kind, in the order in which
/// their requests were made, so each such request has the next lane.
using Lane = std::uint16_t;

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

/// A run of empty polls, or of clock readings, by one function from one place.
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
              (std::uint8_t, completed, as::number),  // within the same call
              (Lane, lane, since(2, as::number)));
};

/// Sends or receives that went by during a pause. They keep the later ones in their places.
struct MpiSkipped {
  TCMPI_TABLE(MpiSkipped, "mpi_skipped",
              (OperationId, operation, as::serial),
              (std::uint64_t, count, as::number),
              (std::uint32_t, communicator, as::number),
              (Rank, peer, as::rank),
              (std::int32_t, tag, as::number),
              (Lane, lane, as::number),
              (Direction, direction, as::number));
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
              (std::uint8_t, completed, as::number),
              (std::uint8_t, leads, since(2, as::number)),  // true on one member
              (StringId, function, since(2, as::string)),   // not the call's, if MPI_Start began it
              (std::int32_t, size, since(2, as::number)));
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
              (Rank, leader, as::rank),  // the first of its own group
              (std::int32_t, foreign, since(2, as::number)));  // members from other worlds
};

enum class Flow : std::uint8_t { to_target = 1, from_target = 2, both = 3 };

constexpr bool includes(Flow flow, Flow part) {
  return (static_cast<unsigned>(flow) & static_cast<unsigned>(part)) != 0;
}

/// A put, a get or an atomic operation on a window.
struct MpiOneSided {
  TCMPI_TABLE(MpiOneSided, "mpi_one_sided",
              (CallId, call, as::serial),
              (std::int64_t, bytes_sent, as::bytes),
              (std::int64_t, bytes_received, as::bytes),
              (std::uint32_t, communicator, as::number),  // the window's own
              (Rank, target, as::rank),
              (Flow, flow, as::number));
};

enum class Access : std::uint8_t { open = 0, read = 1, write = 2 };

struct MpiFileAccess {
  TCMPI_TABLE(MpiFileAccess, "mpi_file_access",
              (OperationId, operation, as::serial),
              (CallId, call, as::serial),
              (std::int64_t, bytes, as::bytes),
              (StringId, file, as::string),
              (Access, access, as::number),
              (std::uint8_t, completed, as::number));
};

/// Reading the clock waits for nobody, and programs do it in the midst of their work.
constexpr bool reads_clock(std::string_view function) {
  return function == "MPI_Wtime" || function == "MPI_Wtick";
}

constexpr bool starts_mpi(std::string_view function) {
  return function == "MPI_Init" || function == "MPI_Init_thread" || function == "MPI_Session_init";
}

constexpr bool ends_mpi(std::string_view function) {
  return function == "MPI_Finalize" || function == "MPI_Session_finalize";
}

/// The name of a function's ordinary form, also for its large-count one.
constexpr std::string_view without_large_count(std::string_view function) {
  return function.ends_with("_c") ? function.substr(0, function.size() - 2) : function;
}

}  // namespace tcmpi::record
