#include "status/waits.hpp"

#include <algorithm>
#include <utility>

namespace tcmpi::status {
namespace {

using record::Doing;
using record::OpenOperation;
using record::OperationKind;
using record::ThreadState;
using Needs = WaitGraph::Needs;

/// Whether no member can leave it before all have entered.
bool joins_all(std::string_view function) {
  function = record::without_large_count(function);
  return std::ranges::count(
             std::array{"MPI_Barrier", "MPI_Ibarrier", "MPI_Allreduce", "MPI_Iallreduce",
                        "MPI_Allgather", "MPI_Iallgather", "MPI_Alltoall", "MPI_Ialltoall",
                        "MPI_Comm_split", "MPI_Comm_split_type"},
             function) > 0;
}

bool spreads_from_root(std::string_view function) {
  return function.find("cast") != function.npos || function.starts_with("MPI_Scatter") ||
         function.starts_with("MPI_Iscatter");
}

bool uses_mpi(const ThreadState& thread) {
  return thread.last_call != 0 || thread.doing == Doing::in_mpi || thread.doing == Doing::polling;
}

/// Collective `sequence`, or else the oldest after it that is still known.
const record::RecentCollective* first_from(std::span<const record::RecentCollective* const> own,
                                           std::uint64_t sequence) {
  const record::RecentCollective* first = nullptr;
  for (const record::RecentCollective* one : own) {
    if (one->sequence >= sequence && (first == nullptr || one->sequence < first->sequence)) {
      first = one;
    }
  }
  return first;
}

}  // namespace

Waits::Waits(const Job& job, const Communicators& communicators, Nanos patience)
    : job_(job), communicators_(communicators), channels_(job, communicators), patience_(patience) {
  for (std::size_t process = 0; process < job.processes.size(); ++process) graph_.add(Needs::all);
  held_.resize(job.processes.size());
  goes_on_ = graph_.add(Needs::all);
  never_ = graph_.add(Needs::any);
  only_in_callbacks_ = graph_.add(Needs::any, {}, Hang::likely);
  for (const Process& process : job.processes) add_process(process);
  graph_.solve();
}

void Waits::add_process(const Process& process) {
  if (job_.is_gone(process)) {
    return graph_.define(node_of(process), Needs::any, {}, Hang::certain);
  }
  if (job_.is_stale(process)) return;
  std::map<ThreadId, Operations> awaited;
  for (const OpenOperation& operation : process.rows<OpenOperation>()) {
    awaited[operation.thread].push_back(&operation);
  }
  const bool concurrent = process.state().concurrent != 0;
  const ThreadState* on_gpu = nullptr;
  std::vector<Node> threads;
  bool any_at_work = false;
  for (const ThreadState& thread : process.rows<ThreadState>()) {
    if (!uses_mpi(thread) && !process.is_main(thread)) continue;
    if (!is_in_a_call(thread) || thread.lasted < patience_) {
      any_at_work = true;
    } else if (thread.doing == Doing::in_gpu_call) {
      on_gpu = &thread;
    } else {
      threads.push_back(add_thread(process, thread, std::exchange(awaited[thread.thread], {})));
    }
  }
  // Without MPI_THREAD_MULTIPLE, a thread that waits in MPI keeps all others out of it.
  const bool has_mpi_to_itself = !concurrent && !threads.empty();
  const std::vector<Node> collectives = add_nccl(process, on_gpu);
  if (!has_mpi_to_itself && on_gpu != nullptr)
    threads.push_back(graph_.add(Needs::all, collectives));
  if (threads.empty() || (any_at_work && !has_mpi_to_itself)) return;
  held_[node_of(process)] = std::ranges::any_of(needs_of(process), [](const Need& need) {
    return need.thread != nullptr && need.peer != any_rank;
  });
  // A thread that has made no call yet is not seen.
  graph_.define(node_of(process), Needs::any, threads, concurrent ? Hang::likely : Hang::certain);
}

Waits::Node Waits::add_thread(const Process& process, const ThreadState& thread,
                              const Operations& operations) {
  Need need{&process, &thread, OperationKind::collective, nullptr, thread.lasted};
  if (process.text(thread.function) == "MPI_Finalize") {
    need.communicator = &communicators_.finalize();
    need.collective = "MPI_Finalize";
    need.ceiling = Hang::likely;  // the standard lets it return early
    const std::size_t absent = need.communicator->absent_from(0).size();
    if (absent == 0) return goes_on_;
    return add_need(need, members_node(*need.communicator, absent, Needs::all));
  }
  if (thread.doing == Doing::polling) need.ceiling = Hang::unproven;  // it may work, or give up
  return add_operations(need, operations);
}

Waits::Node Waits::add_operations(const Need& like, const Operations& operations) {
  const bool any_will_do = like.thread->needs == record::Needs::any;
  std::map<std::pair<OperationKind, Channel>, std::int64_t> alike;
  for (const OpenOperation* operation : operations) {
    if (const auto channel = channels_.of(*like.process, *operation)) {
      ++alike[{operation->kind, *channel}];
    }
  }
  const std::size_t earlier_needs = needs_.size();
  std::vector<Node> sends;
  std::vector<Node> others;
  bool any_unknown = false;
  for (const OpenOperation* operation : operations) {
    Need need = like;
    need.kind = operation->kind;
    need.communicator = communicators_.find(*like.process, operation->communicator).communicator;
    std::optional<Node> node;
    if (const auto channel = channels_.of(*like.process, *operation)) {
      node = add_message(need, *operation, any_will_do ? 1 : alike[{need.kind, *channel}]);
    } else if (need.kind == OperationKind::collective && need.communicator != nullptr) {
      node = add_collective(need, *operation);
    } else {
      any_unknown = true;
    }
    if (node) (need.kind == OperationKind::send ? sends : others).push_back(*node);
  }
  if (any_will_do) {
    others.insert(others.end(), sends.begin(), sends.end());
    if (!others.empty() && others.size() == operations.size())
      return graph_.add(Needs::any, others);
    needs_.resize(earlier_needs, like);
    return goes_on_;
  }
  // A send that nobody has received may have ended all the same, in a buffer. So sends count only
  // where nothing else explains the wait, and then one of them must be what it waits for.
  if (!others.empty() || sends.empty()) {
    needs_.erase(
        std::remove_if(needs_.begin() + static_cast<std::ptrdiff_t>(earlier_needs), needs_.end(),
                       [](const Need& need) { return need.kind == OperationKind::send; }),
        needs_.end());
    return graph_.add(Needs::all, others);
  }
  return graph_.add(Needs::any, sends, any_unknown ? Hang::unproven : Hang::certain);
}

std::optional<Waits::Node> Waits::add_message(Need need, const OpenOperation& operation,
                                              std::int64_t awaited_alike) {
  const Channel channel = channels_.of(*need.process, operation).value_or(Channel{});
  const bool sends = need.kind == OperationKind::send;
  need.peer = sends ? channel.receiver : channel.sender;
  need.tag = channel.tag;
  // A loop that looks for a message which may or may not come is no wait.
  if (need.thread->doing == Doing::polling &&
      (need.kind == OperationKind::probe || need.peer == any_rank)) {
    return std::nullopt;
  }
  const std::int64_t unreceived = channels_.unreceived(channel);
  if (sends) {
    const std::int64_t receives = channels_.open_receives(channel);
    // A blocking send is the last on its channel. A posted one may be the first.
    if (unreceived <= receives || (operation.posted != 0 && awaited_alike <= receives)) {
      return std::nullopt;
    }
  } else {
    if (unreceived >= std::max(awaited_alike, 1 + channels_.receives_before(channel, operation)))
      return std::nullopt;
    if (need.peer != any_rank && need.tag != record::any_tag) {
      need.other_tag = channels_.other_tag(channel);
    }
  }
  if (!channels_.is_counted(channel)) need.ceiling = std::min(need.ceiling, Hang::likely);
  const Communicator& communicator = *need.communicator;
  if (need.peer != any_rank) {
    return add_need(need, node_as_partner(job_.find(need.peer), communicator));
  }
  if (std::ssize(communicator.members) < communicator.size) return add_need(need, goes_on_);
  return add_need(need, members_node(communicator, communicator.members.size(), Needs::any));
}

std::optional<Waits::Node> Waits::add_collective(Need need, const OpenOperation& operation) {
  const Communicator& communicator = *need.communicator;
  const std::size_t absent = communicator.absent_from(operation.sequence).size();
  if (absent == 0) return std::nullopt;
  need.sequence = operation.sequence;
  need.collective = need.process->text(operation.function);
  const Rank root = communicator.inter ? no_rank : communicators_.peer_of(*need.process, operation);
  const bool from_root = spreads_from_root(need.collective);
  if (!communicator.inter &&
      (joins_all(need.collective) ||
       (root == need.process->rank() && !from_root && !need.collective.ends_with('v')))) {
    return add_need(need, members_node(communicator, absent, Needs::all));
  }
  // It depends on the library which of them it needs, and one that was not seen may be the one.
  if (std::ssize(communicator.members) < communicator.size) need.ceiling = Hang::unproven;
  return add_need(need, members_node(communicator, absent, Needs::any));
}

/// NCCL's calls return at once, so what counts is how long ago a collective was called.
std::vector<Waits::Node> Waits::add_nccl(const Process& process, const ThreadState* thread) {
  std::map<std::uint32_t, std::vector<const record::RecentCollective*>> recent;
  for (const record::RecentCollective& one : process.rows<record::RecentCollective>()) {
    if ((one.communicator & record::nccl_index_bit) != 0) recent[one.communicator].push_back(&one);
  }
  std::vector<Node> nodes;
  for (const auto& [index, own] : recent) {
    const Communicator* communicator = communicators_.find(process, index).communicator;
    if (communicator == nullptr) continue;
    const std::uint64_t sequence = communicator->members.front().entered;
    const record::RecentCollective* called = first_from(own, sequence);
    if (called == nullptr || called->age < patience_) continue;
    // Which stream the thread waits for is not known.
    Need need{&process, thread, OperationKind::collective, communicator, called->age, Hang::likely};
    need.sequence = sequence;
    if (called->sequence == sequence) need.collective = process.text(called->function);
    const std::size_t absent = communicator->absent_from(sequence).size();
    nodes.push_back(add_need(need, members_node(*communicator, absent, Needs::all)));
  }
  return nodes;
}

Waits::Node Waits::add_need(Need need, Node awaited) {
  need.node = graph_.add(Needs::all, {awaited}, need.ceiling);
  return needs_.emplace_back(std::move(need)).node;
}

/// Each such node is made of the one before and one more member. With an edge from each rank that
/// waits to each that is absent, the graph would grow with the square of the ranks.
Waits::Node Waits::members_node(const Communicator& communicator, std::size_t first_members,
                                Needs needs) {
  std::vector<Node>& chain = member_nodes_[{&communicator, needs}];
  while (chain.size() < first_members) {
    const Node next = node_as_partner(communicator.members[chain.size()].process, communicator);
    chain.push_back(chain.empty() ? next : graph_.add(needs, {chain.back(), next}));
  }
  return chain[first_members - 1];
}

Waits::Node Waits::node_of(const Process& process) const {
  return &process - job_.processes.data();
}

Waits::Node Waits::node_as_partner(const Process* process, const Communicator& communicator) const {
  if (process == nullptr) return goes_on_;
  if (communicator.is_nccl() || !job_.has_left_mpi(*process)) return node_of(*process);
  return process->is_ending_mpi() && !job_.is_gone(*process) ? only_in_callbacks_ : never_;
}

std::span<const Need> Waits::needs_of(const Process& process) const {
  return {std::ranges::lower_bound(needs_, &process, {}, &Need::process),
          std::ranges::upper_bound(needs_, &process, {}, &Need::process)};
}

const Need* Waits::need_at(Node node) const {
  const auto found = std::ranges::lower_bound(needs_, node, {}, &Need::node);
  return found != needs_.end() && found->node == node ? &*found : nullptr;
}

const Process* Waits::process_at(Node node) const {
  return node < job_.processes.size() ? &job_.processes[node] : nullptr;
}

}  // namespace tcmpi::status
