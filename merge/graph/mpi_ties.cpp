#include "graph/mpi_ties.hpp"

namespace tcmpi::graph {
namespace {

using record::Pattern;
using timeline::Collective;
using timeline::CollectivePart;
using timeline::MpiCall;
using timeline::RowId;

// A call waited for its partner's progress if it ends soon after that came back into MPI: it had
// lasted at least this long, and this many times as long as it then went on.
constexpr Nanos least_wait_for_progress = 50 * microsecond;
constexpr Nanos wait_for_progress_per_rest = 5;

}  // namespace

MpiTies::MpiTies(const Graph& graph, const MpiLinks& links, Weaver& weaver, HostTracks& hosts)
    : scope_(graph.scope),
      links_(links),
      weaver_(weaver),
      hosts_(hosts),
      tracked_ranks_(std::count(graph.tracked.begin(), graph.tracked.end(), true)),
      starts_(scope_.rows<MpiCall>().size(), no_node),
      meetings_(scope_.rows<Collective>().size()) {}

void MpiTies::enter(RowId call, NodeId node) {
  starts_[call] = node;
  links_.links.for_each(call, [&](MpiRole role, RowId row) {
    if (role != MpiRole::enters && role != MpiRole::completes) return;
    const CollectivePart& part = scope_.rows<CollectivePart>()[row];
    const Collective& whole = scope_.rows<Collective>()[part.collective];
    if (role == MpiRole::enters && whole.pattern == Pattern::barrier &&
        whole.parts == tracked_ranks_) {
      hosts_.begin_step(part.rank);
    }
    if (node == no_node) return;
    Meeting& meeting = meetings_[part.collective];
    if (role == MpiRole::enters) meeting.enter(node, part.rank == whole.root);
    meeting.last_in_library = node;
  });
}

void MpiTies::follow_sender(RowId call, Nanos time) {
  const MpiCall& send = scope_.rows<MpiCall>()[call];
  if (starts_[call] != no_node) return weaver_.follow(starts_[call], Tie::late_sender);
  if (send.start >= time) weaver_.outlast(hosts_.main_of(send.rank).last, Tie::late_sender);
}

void MpiTies::note_progress(NodeId node) {
  if (node == no_node) return;
  if (progress_ == no_node || weaver_[node].time > weaver_[progress_].time) progress_ = node;
}

void MpiTies::leave_collective(const CollectivePart& part, Node& end) {
  const Collective& whole = scope_.rows<Collective>()[part.collective];
  const CollectivePart& last = scope_.rows<CollectivePart>()[links_.last_parts[part.collective]];
  Meeting& meeting = meetings_[part.collective];
  // Where T ends within the call, or the clocks are off, a member may have yet to come.
  const bool all_came = last.start < end.time || starts_[last.call] != no_node;
  const auto follow_all = [&](Tie tie) {
    weaver_.follow(meeting.all(weaver_), tie);
    if (!all_came) weaver_.outlast(hosts_.main_of(last.rank).last, tie);
  };
  const bool is_root = part.rank == whole.root;
  if (whole.pattern == Pattern::barrier) {
    follow_all(Tie::collective);
  } else if (whole.pattern == Pattern::from_root) {
    if (!is_root) weaver_.follow(meeting.root, Tie::late_broadcast);
  } else if (whole.pattern == Pattern::to_root) {
    if (is_root) {
      weaver_.follow(meeting.first_leaf, Tie::early_reduce);
      weaver_.settle(end);
      follow_all(Tie::late_contribution);
    }
  } else {
    weaver_.follow_if_last(meeting.last, Tie::collective);
  }
  note_progress(meeting.last_in_library);
  meetings_.leave(part.collective, whole.parts);
}

void MpiTies::leave(RowId call, Node& end) {
  progress_ = no_node;
  links_.links.for_each(call, [&](MpiRole role, RowId row) {
    if (role == MpiRole::sender) follow_sender(row, end.time);
    if (role == MpiRole::receiver) weaver_.follow(starts_[row], Tie::late_receiver);
    if (role == MpiRole::likely_receiver) weaver_.follow_if_last(starts_[row], Tie::late_receiver);
    if (role == MpiRole::progress) note_progress(starts_[row]);
    if (role == MpiRole::completes) leave_collective(scope_.rows<CollectivePart>()[row], end);
  });
  if (progress_ == no_node) return;
  const Nanos back = weaver_[progress_].time;
  const Nanos waited = back - weaver_.ready(end.previous, end.time);
  if (waited >= least_wait_for_progress && waited / wait_for_progress_per_rest >= end.time - back) {
    weaver_.settle(end);
    weaver_.follow(progress_, Tie::late_progress);
  }
}

}  // namespace tcmpi::graph
