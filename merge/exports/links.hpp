// The timeline leads from a message or a kernel to its calls. An export needs the way back.
#pragma once

#include <span>

#include "exports/communicators.hpp"

namespace tcmpi::exports {

/// What a call does for a row.
enum class Role : std::uint8_t {
  sends,  // a message, as the next three
  ends_send,
  posts_receive,
  receives,
  joins,  // a collective's part, as the next
  ends_collective,
  accesses_window,
  accesses_file,
  launches_kernel,
  launches_copy,
};

constexpr bool is_of_message(Role role) { return role <= Role::receives; }

struct Link {
  RowId start;  ///< the call, under the name that the sort asks for
  RowId row : 48;
  Role role : 8;
  /// Whether the other ends are exported too. Viewers pair ends by their order, so one that was
  /// alone would put all later ones out of step.
  bool whole : 1;
  bool at_once : 1;  ///< one call began and ended this rank's side
  bool posted : 1;   ///< the call that began this rank's side is exported
};

/// The links of one table of calls.
class Links {
 public:
  explicit Links(std::vector<Link> links);

  /// Quick where the calls come nearly in order.
  std::span<const Link> of(RowId call);

 private:
  std::vector<Link> links_;
  std::size_t next_ = 0;
};

struct CallLinks {
  Links mpi;
  Links cuda;
  std::uint64_t whole_messages;
  std::uint64_t loose_messages;
};

CallLinks link_calls(const Excerpt& excerpt, const Communicators& communicators);

/// Whether a kernel or a copy has an exported call to draw an arrow from.
template <class Work>
bool has_launch(const Excerpt& excerpt, const Work& work) {
  if (work.call == no_row) return false;
  const timeline::CudaCall& call = excerpt.rows<timeline::CudaCall>()[work.call];
  return excerpt.has(call) && call.start <= work.start;
}

}  // namespace tcmpi::exports
