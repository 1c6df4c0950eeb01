#include "graph/mpi_ties.hpp"

namespace tcmpi::graph {
namespace {

using record::Pattern;
using timeline::Collective;
using timeline::CollectivePart;
using timeline::MpiCall;
using timeline::RowId;

// Where no rule says that a call needs another, it is taken to if it ends soon after that began:
// it had then lasted this many times as long as it went on.
constexpr Nanos wait_per_rest = 5;
constexpr Nanos least_wait_for_progress = 50 * microsecond;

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

void MpiTies::follow_call(RowId call, Tie tie, Nanos time, bool is_certain) {
  const MpiCall& partner = scope_.rows<MpiCall>()[call];
  if (const NodeId start = starts_[call]; start != no_node) {
    return is_certain ? weaver_.follow(start, tie) : weaver_.follow_if_last(start, tie);
  }
  // T ends within the wait, or the clocks are off.
  if (partner.start >= time) weaver_.outlast(hosts_.main_of(partner.rank).last, tie);
}

void MpiTies::note_progress(NodeId node) {
  if (node == no_node) return;
  if (progress_ == no_node || weaver_[node].time > weaver_[progress_].time) progress_ = node;
}

bool MpiTies::ends_soon_after(NodeId other, const Node& end) const {
  if (other == no_node) return false;
  const Nanos came = weaver_[other].time;
  return (came - weaver_.ready(end.previous, end.time)) / wait_per_rest >= end.time - came;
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
    if (!is_root && meeting.root == no_node && last.rank == whole.root &&
        last.start <= end_of(part)) {
      follow_call(last.call, Tie::late_broadcast, end.time, true);
    }
  } else if (whole.pattern == Pattern::to_root) {
    if (is_root) {
      weaver_.follow(meeting.first_leaf, Tie::early_reduce);
      weaver_.settle(end);
      follow_all(Tie::late_contribution);
    }
  } else if (ends_soon_after(meeting.last, end)) {
    weaver_.follow_if_last(meeting.last, Tie::collective);
  }
  note_progress(meeting.last_in_library);
  meetings_.leave(part.collective, whole.parts);
}

void MpiTies::leave(RowId call, Node& end) {
  progress_ = no_node;
  links_.links.for_each(call, [&](MpiRole role, RowId row) {
    if (role == MpiRole::sender) follow_call(row, Tie::late_sender, end.time, true);
    if (role == MpiRole::receiver || role == MpiRole::likely_receiver) {
      follow_call(row, Tie::late_receiver, end.time, role == MpiRole::receiver);
    }
    if (role == MpiRole::progress) note_progress(starts_[row]);
    if (role == MpiRole::completes) leave_collective(scope_.rows<CollectivePart>()[row], end);
  });
  if (ends_soon_after(progress_, end) &&
      weaver_[progress_].time - weaver_.ready(end.previous, end.time) >= least_wait_for_progress) {
    weaver_.settle(end);
    weaver_.follow(progress_, Tie::late_progress);
  }
}

}  // namespace tcmpi::graph
