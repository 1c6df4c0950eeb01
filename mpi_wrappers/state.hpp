// What the wrappers remember between calls.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "handle_map.hpp"
#include "library.hpp"
#include "records/mpi.hpp"

namespace tcmpi::mpi {

/// Who is in a communicator. Its duplicates share this.
struct Members {
  int size = 0;
  int position = 0;
  Rank leader = 0;
  bool inter = false;
  std::vector<Rank> peers;  ///< of the remote group where inter; empty where they are the world's
  int peer_count = 0;
  std::uint64_t hash = 0;  ///< equal on all members

  [[nodiscard]] Rank world_rank(int peer) const {
    if (peer == MPI_ANY_SOURCE) return any_rank;
    if (peer < 0 || peer >= peer_count) return no_rank;
    return peers.empty() ? peer : peers[peer];
  }
};

struct Communicator {
  std::shared_ptr<const Members> members;
  std::uint64_t id = 0;
  std::uint32_t index = 0;
  std::uint64_t collectives = 0;
  std::uint64_t derivations = 0;
};

/// An operation between its posting and its completion, or a persistent request at any time.
struct Pending {
  record::MpiPost post;                    ///< `operation` is 0 while a persistent request rests
  std::shared_ptr<const Members> members;  ///< to name the source of a wildcard receive
  bool persistent = false;
  bool cancel_requested = false;
};

struct State {
  HandleMap<Communicator> communicators;
  HandleMap<Pending> requests;
  HandleMap<Pending> probed_messages;
  std::unordered_map<std::uint64_t, std::uint64_t> assemblies_by_members;
  record::OperationId last_operation = 0;
  std::uint32_t communicator_count = 0;
  Rank own_rank = no_rank;
};

/// Whether several threads may be in MPI at once.
inline std::atomic<bool> concurrent_threads{true};

/// Access to the state. It takes a lock only under MPI_THREAD_MULTIPLE.
class StateAccess {
 public:
  StateAccess() : lock_(mutex, std::defer_lock) {
    if (concurrent_threads.load(std::memory_order_relaxed)) lock_.lock();
    if (state == nullptr) state = new State;  // never destroyed: exit handlers may call MPI
  }

  State& operator*() const { return *state; }
  State* operator->() const { return state; }

 private:
  static inline std::mutex mutex;
  static inline State* state = nullptr;
  std::unique_lock<std::mutex> lock_;
};

}  // namespace tcmpi::mpi
