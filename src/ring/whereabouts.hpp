// What a process shows of itself in its ring, so that the parent can say what it is waiting for.
// All of it changes while the parent reads.
#pragma once

#include <array>
#include <atomic>

#include "records/nccl.hpp"
#include "records/state.hpp"

namespace tcmpi::ring {

/// An MPI handle in half a word. Two in use could only be equal by lying 4 GiB apart to the byte.
using HandleKey = std::uint32_t;

enum class IntentKind : std::uint8_t {
  none,
  send,
  receive,
  probe,
  exchange,  ///< the send; the thread's second intent is the receive
  collective,
  rooted,  ///< a collective, whose root is the peer
  all_requests,
  any_request,  ///< the peer is the number of requests, here and above
  abort,        ///< the tag is the code
};

/// The arguments of a call that may block, as the program gave them. It takes one store.
struct Intent {
  TCMPI_TABLE(Intent, "intent",
              (HandleKey, communicator, as::number),
              (std::uint32_t, label, as::number),
              (std::int32_t, peer, as::number),
              (std::int32_t, tag, as::number));

  /// Nothing clears an intent, so it names the function that it belongs to.
  static constexpr std::uint32_t label_of(StringId function, IntentKind kind) {
    return function << 8 | static_cast<std::uint32_t>(kind);
  }

  [[nodiscard]] IntentKind kind_in(StringId function) const {
    const auto kind = static_cast<IntentKind>(label & 0xff);
    return label == label_of(function, kind) ? kind : IntentKind::none;
  }
};

/// The outermost CUDA or NCCL call in progress, of those that may block.
struct GpuCall {
  Ticks start;
  std::array<char, 48> name;  ///< of the last one, once `open` is 0
  std::uint32_t open;
};

enum class SlotUse : std::uint32_t { never, live, freed };

struct CommunicatorSlot {
  record::CommunicatorState state;
  HandleKey handle;
  SlotUse use;
};

struct NcclSlot {
  struct Collective {
    Ticks time;
    std::int64_t bytes;
    std::int32_t root;
    record::NcclFunction function;
  };

  record::CommunicatorState state;
  std::array<Collective, 16> latest;  ///< by their number
};

constexpr std::size_t requests_per_thread = 64;

struct Whereabouts {
  static constexpr int request_bits = 13;

  static constexpr std::size_t place_of(HandleKey request) {
    return request * 0x9e3779b9U >> (32 - request_bits);
  }

  /// MPI's constants differ from one library to the next.
  std::int32_t any_source;
  std::int32_t any_tag;
  HandleKey no_request;
  std::uint32_t concurrent;  ///< whether several threads may be in MPI at once

  std::atomic<Ticks> gpu_whole_until;
  std::atomic<std::uint32_t> communicators_made;
  std::atomic<std::uint32_t> nccl_members;
  std::array<CommunicatorSlot, 1024> communicators;
  std::array<NcclSlot, 128> nccl;

  /// A request's key, and below it the low half of its operation. A later one may displace it.
  std::array<std::uint64_t, 1U << request_bits> requests;
  /// For a call with more than a thread has room for, unless `concurrent`.
  std::array<HandleKey, 4096> many_requests;
};

}  // namespace tcmpi::ring
