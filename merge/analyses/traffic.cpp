// The tables of messages and of who sent how much to whom.
#include "analyses/analysis.hpp"
#include "analyses/byte_count.hpp"

namespace tcmpi::analyses {
namespace {

using record::TransferKind;
using tables::Table;
using tables::Unavailable;
using tables::Unit;
using tables::Value;
using timeline::Message;
using timeline::MessageState;
using timeline::Process;

bool counts(const Scope& scope, const Message& message) {
  return (scope.has_rank(message.sender) || scope.has_rank(message.receiver)) &&
         scope.has_time({message.start, message.start});
}

Table message_table(const Scope& scope) {
  std::int64_t matched = 0;
  std::int64_t unmatched = 0;
  std::int64_t backwards = 0;
  for (const Message& message : scope.rows<Message>()) {
    if (!counts(scope, message)) continue;
    if (message.state == MessageState::backwards) ++backwards;
    if (message.state <= MessageState::backwards) ++matched;
    if (is_unmatched(message.state)) ++unmatched;
  }
  const auto& processes = scope.rows<Process>();
  const bool any_events = std::any_of(processes.begin(), processes.end(), [](const Process& one) {
    return timeline::was_recorded(one.mpi) && one.summarised == 0;
  });
  Table table{"messages",
              "Point-to-point messages",
              tables::Layout::record,
              {{"matched", "matched"}, {"unmatched", "unmatched"}, {"backwards", "backwards"}}};
  table.add(any_events ? std::vector<Value>{matched, unmatched, backwards}
                       : std::vector<Value>(table.columns.size()));
  return table;
}

class Traffic {
 public:
  struct Volume {
    std::uint64_t messages = 0;
    ByteCount bytes;
  };
  using Volumes = std::map<std::tuple<std::string_view, Rank, Rank>, Volume>;

  explicit Traffic(const Scope& scope) : scope_(scope), processes_(scope.rows<Process>()) {
    for (const Message& message : scope.rows<Message>()) add(message);
    for (const timeline::OneSided& access : scope.rows<timeline::OneSided>()) add(access);
    for (const timeline::TransferTotal& total : scope.rows<timeline::TransferTotal>()) add(total);
  }

  [[nodiscard]] const Volumes& volumes() const { return volumes_; }

 private:
  /// One side's count stands, so that no message is counted twice.
  [[nodiscard]] bool counted_by_receiver(Rank from, Rank to) const {
    return from >= 0 && to >= 0 && !processes_[from].mpi_is_whole() &&
           processes_[to].mpi_is_whole();
  }

  void add(std::string_view kind, Rank from, Rank to, std::uint64_t messages, std::int64_t bytes) {
    if (from < 0 || to < 0 || (!scope_.has_rank(from) && !scope_.has_rank(to))) return;
    Volume& volume = volumes_[{kind, from, to}];
    volume.messages += messages;
    volume.bytes += bytes;
  }

  void add(const Message& message) {
    const bool by_receiver = counted_by_receiver(message.sender, message.receiver);
    if (counts(scope_, message) &&
        (by_receiver ? message.receive_call : message.send_call) != timeline::no_row) {
      add("p2p", message.sender, message.receiver, 1, message.bytes);
    }
  }

  void add(const timeline::OneSided& access) {
    if (!scope_.has_time({access.start, access.start})) return;
    if (includes(access.flow, record::Flow::to_target)) {
      add("rma", access.rank, access.target, 1, access.bytes_sent);
    }
    if (includes(access.flow, record::Flow::from_target)) {
      add("rma", access.target, access.rank, 1, access.bytes_received);
    }
  }

  void add(const timeline::TransferTotal& total) {
    if (total.kind == TransferKind::send && !counted_by_receiver(total.rank, total.peer)) {
      add("p2p", total.rank, total.peer, total.count, total.bytes_sent);
    } else if (total.kind == TransferKind::receive && counted_by_receiver(total.peer, total.rank)) {
      add("p2p", total.peer, total.rank, total.count, total.bytes_received);
    } else if (total.kind == TransferKind::to_target) {
      add("rma", total.rank, total.peer, total.count, total.bytes_sent);
    } else if (total.kind == TransferKind::from_target) {
      add("rma", total.peer, total.rank, total.count, total.bytes_received);
    }
  }

  const Scope& scope_;
  const std::vector<Process>& processes_;
  Volumes volumes_;
};

Table traffic_table(const Scope& scope, const std::vector<Lane>& lanes) {
  const auto& processes = scope.rows<Process>();
  std::vector<Value> gpus(processes.size());
  std::vector<int> gpu_counts(processes.size());
  for (const Lane& lane : lanes) {
    const StringId uuid = scope.rows<timeline::Device>()[lane.device].uuid;
    const bool only_one = ++gpu_counts[lane.rank] == 1 && uuid != 0;
    gpus[lane.rank] = only_one ? Value(scope.timeline().text(uuid)) : Unavailable{};
  }
  const auto host_of = [&](Rank rank) {
    return processes[rank].present() ? Value(scope.timeline().text(processes[rank].host))
                                     : Unavailable{};
  };
  Table table{"traffic",
              "Point-to-point traffic",
              tables::Layout::matrix,
              {{"layer", ""},
               {"kind", "kind"},
               {"from", "from"},
               {"to", "to"},
               {"messages", "messages"},
               {"bytes", "bytes", Unit::bytes},
               {"from_host", ""},
               {"to_host", ""},
               {"from_gpu", ""},
               {"to_gpu", ""}}};
  table.weight = "bytes";
  const Traffic traffic(scope);
  for (const auto& [key, volume] : traffic.volumes()) {
    const auto [kind, from, to] = key;
    if (kind == "rma") table.title = "Point-to-point traffic (p2p) and one-sided traffic (rma)";
    table.add({"mpi", std::string(kind), from, to, volume.messages, volume.bytes.value(),
               host_of(from), host_of(to), gpus[from], gpus[to]});
  }
  scope.explain_mpi_table(table, "messages");
  return table;
}

}  // namespace

void add_traffic(const Analysis& analysis, tables::Report& report) {
  report.tables.push_back(message_table(analysis.scope));
  report.tables.push_back(traffic_table(analysis.scope, analysis.lanes));
}

}  // namespace tcmpi::analyses
