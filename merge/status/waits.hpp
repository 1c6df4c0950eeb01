// What each rank that has waited for long still lacks, and whether it can ever get it.
#pragma once

#include "status/channels.hpp"
#include "status/wait_graph.hpp"

namespace tcmpi::status {

/// An operation whose other side has not come.
struct Need {
  const Process* process;
  const record::ThreadState* thread;  ///< null for an NCCL collective that no thread waits for
  record::OperationKind kind;
  const Communicator* communicator;
  Nanos waited;
  Hang ceiling = Hang::certain;
  Rank peer = no_rank;
  std::int32_t tag = 0;
  std::optional<std::int32_t> other_tag{};  ///< of a message that the peer has sent instead
  std::uint64_t sequence = 0;
  std::string collective{};  ///< its function, where that is known
  WaitGraph::Node node = 0;
};

class Waits {
 public:
  /// A wait counts once it has lasted `patience`.
  Waits(const Job& job, const Communicators& communicators, Nanos patience);

  /// By rank.
  [[nodiscard]] const std::vector<Need>& needs() const { return needs_; }
  [[nodiscard]] std::span<const Need> needs_of(const Process& process) const;

  /// Whether none of its threads can go on by itself, and it waits for some rank in particular.
  [[nodiscard]] bool is_held(const Process& process) const { return held_[node_of(process)]; }

  [[nodiscard]] const WaitGraph& graph() const { return graph_; }
  [[nodiscard]] WaitGraph::Node node_of(const Process& process) const;

  /// What stands for `process` to those who wait for it on `communicator`.
  [[nodiscard]] WaitGraph::Node node_as_partner(const Process* process,
                                                const Communicator& communicator) const;

  /// Null where the node stands for something else.
  [[nodiscard]] const Need* need_at(WaitGraph::Node node) const;
  [[nodiscard]] const Process* process_at(WaitGraph::Node node) const;

 private:
  using Node = WaitGraph::Node;
  using Operations = std::vector<const record::OpenOperation*>;

  void add_process(const Process& process);
  Node add_thread(const Process& process, const record::ThreadState& thread,
                  const Operations& operations);
  Node add_operations(const Need& like, const Operations& operations);
  std::optional<Node> add_message(Need need, const record::OpenOperation& operation,
                                  std::int64_t awaited_alike);
  std::optional<Node> add_collective(Need need, const record::OpenOperation& operation);
  std::vector<Node> add_nccl(const Process& process, const record::ThreadState* thread);
  Node add_need(Need need, Node awaited);
  Node members_node(const Communicator& communicator, std::size_t first_members,
                    WaitGraph::Needs needs);

  const Job& job_;
  const Communicators& communicators_;
  Channels channels_;
  Nanos patience_;
  WaitGraph graph_;
  Node goes_on_ = 0;
  Node never_ = 0;
  Node only_in_callbacks_ = 0;  ///< which MPI_Finalize runs for attributes of MPI_COMM_SELF
  std::vector<Need> needs_;
  std::vector<bool> held_;
  std::map<std::pair<const Communicator*, WaitGraph::Needs>, std::vector<Node>> member_nodes_;
};

}  // namespace tcmpi::status
