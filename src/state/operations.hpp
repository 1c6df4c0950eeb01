// The rows of a state that are about communication.
#pragma once

#include <set>

#include "ring/layout.hpp"
#include "state/code_names.hpp"
#include "state/message_book.hpp"
#include "state/state_rows.hpp"

namespace tcmpi::state {

/// What a thread has shown of the call that it is in, or polls with.
struct Wish {
  std::array<ring::Intent, 2> intents;
  std::array<ring::HandleKey, ring::requests_per_thread> requests;
};

class Operations {
 public:
  Operations(const ring::Whereabouts& shown, const MessageBook& book, const CodeNames& names,
             StateRows& rows);

  /// Adds what `thread` waits for in `function`, and says so in its row.
  void add_awaited(const Wish& wish, StringId function, record::ThreadState& thread);

  /// The open operations that no thread waits for. False where there are too many.
  bool add_others();

  /// Returns the indexes of MPI's, sorted.
  std::vector<std::uint32_t> add_communicators();

 private:
  void add_blocking(const ring::Intent& intent, record::OperationKind kind,
                    record::OpenOperation row);
  void add_requests(const Wish& wish, ThreadId thread);
  void add_posted(MessageBook::Serial serial, ThreadId thread);
  void add_nccl();

  const ring::Whereabouts& shown_;
  const MessageBook& book_;
  const CodeNames& names_;
  StateRows& rows_;
  std::vector<ring::CommunicatorSlot> communicators_;  ///< the latest first
  std::set<MessageBook::Serial> awaited_;
  std::set<std::uint32_t> awaited_communicators_;
};

}  // namespace tcmpi::state
