// What the wrappers remember between calls.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "bodies/handle_map.hpp"
#include "bodies/library.hpp"
#include "bodies/type_sizes.hpp"
#include "records/mpi.hpp"
#include "ring/whereabouts.hpp"

namespace tcmpi::mpi {

/// Who is in a communicator. Its duplicates share this.
struct Members {
  int size = 0;
  int position = 0;
  Rank leader = 0;
  bool inter = false;
  std::vector<Rank> peers;  ///< of the remote group where inter; empty where they are the world's
  int peer_count = 0;
  int foreign = 0;         ///< members from other worlds, in both groups
  std::uint64_t hash = 0;  ///< equal on all members

  [[nodiscard]] Rank world_rank(int peer) const {
    if (peer == MPI_ANY_SOURCE) return any_rank;
    if (peer < 0 || peer >= peer_count) return no_rank;
    return peers.empty() ? peer : peers[peer];
  }

  /// True on exactly one member of this world.
  bool leads = false;
};

/// For each place in a neighbourhood collective's buffers, whether a rank is behind it.
struct Neighbours {
  std::vector<bool> sources;
  std::vector<bool> destinations;
};

/// What orders messages: those with the same channel cannot overtake each other.
struct Channel {
  std::uint32_t communicator;
  Rank peer;
  std::int32_t tag;
  record::Lane lane;
  record::Direction direction;

  auto operator<=>(const Channel&) const = default;  // NOLINT(modernize-use-nullptr): it has none
};

/// A communicator, or a window's own copy of one.
struct Communicator {
  std::shared_ptr<const Members> members;
  std::uint64_t id = 0;
  std::uint32_t index = 0;
  std::shared_ptr<ring::CommunicatorSlot> shown{};  ///< counts its collectives, for the parent too
  std::uint64_t derivations = 0;
  std::shared_ptr<const Neighbours> neighbours{};  ///< found on first use
  std::map<Channel, record::Lane> partitioned{};   ///< the requests made so far
};

enum class Activity : std::uint8_t {
  message,
  exchange,  ///< the receive of MPI_Isendrecv, whose status MPICH does not fill in
  collective,
  file_access,
};

struct Attachment;

/// An operation between its posting and its completion, or a persistent request at any time.
struct Pending {
  record::MpiPost post;                    ///< `operation` is 0 while a persistent request rests
  std::shared_ptr<const Members> members;  ///< to name the source of a wildcard receive
  std::shared_ptr<Attachment> attachment;
  Activity activity = Activity::message;
  bool persistent = false;
  bool cancel_requested = false;
  bool unrecorded = false;  ///< posted in the present pause, and without a row so far

  /// With as few stores as will do. Whoever uses it next sets all of `post`.
  [[gnu::always_inline]] void reset() {
    if (members) [[unlikely]]
      members.reset();
    if (attachment) [[unlikely]]
      attachment.reset();
    activity = Activity::message;
    persistent = cancel_requested = unrecorded = false;
  }
};

/// What a call sends from and receives into. One may be MPI_IN_PLACE, and stand for the other.
struct Buffers {
  const void* out = nullptr;
  const void* in = nullptr;
};

inline bool in_place(const void* buffer) { return buffer == MPI_IN_PLACE; }  // NOLINT(*-int-to-ptr)

/// What few requests have.
struct Attachment {
  Buffers buffers;                   ///< of a persistent request
  record::MpiCollective next_round;  ///< of a persistent collective
  Pending send;                      ///< of MPI_Isendrecv
};

struct File {
  StringId name = 0;
  Pending split_access;
};

/// What a message needs of its communicator, without a pointer to follow.
struct Route {
  [[nodiscard]] Rank world_rank(int peer) const {
    if (static_cast<unsigned>(peer) >= peer_count)
      return peer == MPI_ANY_SOURCE ? any_rank : no_rank;
    return peers != nullptr ? peers[peer] : peer;
  }

  Word handle = 0;
  const Rank* peers = nullptr;
  unsigned peer_count = 0;
  std::uint32_t index = 0;
};

struct State {
  Route last_route;  ///< dropped whenever a communicator comes or goes
  TypeSizes type_sizes;
  HandleMap<Communicator> communicators;
  HandleMap<Pending> requests;
  record::OperationId last_operation = 0;
  bool behind = false;  ///< a pause has left something to catch up on
  std::map<Channel, std::uint64_t> skipped;

  HandleMap<Pending> probed_messages;
  HandleMap<Communicator> windows;
  HandleMap<File> files;
  std::unordered_map<std::uint64_t, std::uint64_t> assemblies_by_members;
  std::vector<Word> sessions;
  std::uint32_t communicator_count = 0;
  Rank own_rank = no_rank;
};

/// Access to the state. It takes a lock only under MPI_THREAD_MULTIPLE.
class StateAccess {
 public:
  [[gnu::always_inline]] StateAccess()
      : locks_(concurrent_threads.load(std::memory_order_relaxed)) {
    if (locks_) [[unlikely]]
      mutex.lock();
  }
  StateAccess(const StateAccess&) = delete;
  StateAccess& operator=(const StateAccess&) = delete;
  [[gnu::always_inline]] ~StateAccess() {
    if (locks_) [[unlikely]]
      mutex.unlock();
  }

  State& operator*() const { return *state; }
  State* operator->() const { return state; }

 private:
  static inline std::mutex mutex;
  static inline State* const state = new State;  // never destroyed: exit handlers may call MPI
  bool locks_;
};

}  // namespace tcmpi::mpi
