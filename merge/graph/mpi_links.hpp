// Which calls of other ranks each MPI call depends on.
#pragma once

#include "analyses/scope.hpp"
#include "graph/links.hpp"

namespace tcmpi::graph {

enum class MpiRole : std::uint8_t {
  // These name a call.
  sender,
  receiver,         ///< of a message so large that it cannot leave before
  likely_receiver,  ///< it was posted while the send blocked
  progress,         ///< the partner came back into MPI while this call blocked
  // These name a part of a collective.
  enters,
  completes,
};

struct MpiLinks {
  explicit MpiLinks(const analyses::Scope& scope);

  enum Trait : std::uint8_t { communicates = 1, blocks = 2, unmatched = 4, collective = 8 };

  Links<MpiRole> links;
  std::vector<std::uint8_t> traits;  ///< by call
  /// By call: a hash of the ranks that its messages go to and come from.
  std::vector<std::uint8_t> partners;
  /// By collective: the part that entered last, or the root's where that is what all wait for.
  std::vector<timeline::RowId> last_parts;

 private:
  void link_messages(const analyses::Scope& scope);
  void link_collectives(const analyses::Scope& scope);
};

}  // namespace tcmpi::graph
