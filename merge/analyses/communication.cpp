// The tables of messages, traffic and collectives.
#include "analyses/analysis.hpp"

namespace tcmpi::analyses {
namespace {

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

bool any_mpi_recorded(const Scope& scope) {
  const auto& processes = scope.rows<Process>();
  return std::any_of(processes.begin(), processes.end(),
                     [](const Process& process) { return timeline::was_recorded(process.mpi); });
}

Table message_table(const Scope& scope) {
  std::int64_t matched = 0;
  std::int64_t unmatched = 0;
  std::int64_t backwards = 0;
  for (const Message& message : scope.rows<Message>()) {
    if (!counts(scope, message)) continue;
    ++(message.state <= MessageState::backwards ? matched : unmatched);
    if (message.state == MessageState::backwards) ++backwards;
  }
  Table table{"messages",
              "Point-to-point messages",
              tables::Layout::record,
              {{"matched", "matched"}, {"unmatched", "unmatched"}, {"backwards", "backwards"}}};
  table.add(any_mpi_recorded(scope) ? std::vector<Value>{matched, unmatched, backwards}
                                    : std::vector<Value>(3));
  return table;
}

Table traffic_table(const Scope& scope, const std::vector<Lane>& lanes) {
  struct Volume {
    std::int64_t messages = 0;
    std::int64_t bytes = 0;
  };
  const auto& processes = scope.rows<Process>();
  std::map<std::pair<Rank, Rank>, Volume> pairs;
  for (const Message& message : scope.rows<Message>()) {
    if (!counts(scope, message) || message.sender < 0 || message.receiver < 0) continue;
    // One side's count stands, so that an unmatched message is not counted twice.
    const bool by_receiver =
        !processes[message.sender].mpi_is_whole() && processes[message.receiver].mpi_is_whole();
    if (message.state == (by_receiver ? MessageState::only_sent : MessageState::only_received)) {
      continue;
    }
    Volume& volume = pairs[{message.sender, message.receiver}];
    ++volume.messages;
    volume.bytes += message.bytes;
  }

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
               {"kind", ""},
               {"from", "from"},
               {"to", "to"},
               {"messages", "messages"},
               {"bytes", "bytes", Unit::bytes},
               {"from_host", ""},
               {"to_host", ""},
               {"from_gpu", ""},
               {"to_gpu", ""}}};
  table.weight = "bytes";
  for (const auto& [ends, volume] : pairs) {
    table.add({"mpi", "p2p", ends.first, ends.second, volume.messages, volume.bytes,
               host_of(ends.first), host_of(ends.second), gpus[ends.first], gpus[ends.second]});
  }
  scope.explain_mpi_table(table, "messages");
  return table;
}

Table collective_table(const Scope& scope) {
  struct Totals {
    std::int64_t operations = 0;
    std::int64_t unmatched = 0;
    std::int64_t bytes_sent = 0;
    std::int64_t bytes_received = 0;
    Nanos time = 0;
  };
  const auto& collectives = scope.rows<timeline::Collective>();
  std::vector<bool> seen(collectives.size());
  std::map<std::pair<std::string_view, std::int32_t>, Totals> kinds;
  for (const timeline::CollectivePart& part : scope.rows<timeline::CollectivePart>()) {
    const timeline::Collective& collective = collectives[part.collective];
    if (!scope.has(part) || collective.communicator == timeline::no_row) continue;
    Totals& totals = kinds[{scope.timeline().text(collective.function),
                            scope.rows<timeline::Communicator>()[collective.communicator].size}];
    if (!seen[part.collective]) {
      seen[part.collective] = true;
      ++totals.operations;
      if (collective.state != timeline::CollectiveState::matched) ++totals.unmatched;
    }
    totals.bytes_sent += part.bytes_sent;
    totals.bytes_received += part.bytes_received;
    totals.time += scope.counted(part).length();
  }
  Table table{.name = "collectives",
              .title = "Collectives",
              .columns = {{"name", "name"},
                          {"size", "ranks"},
                          {"operations", "operations"},
                          {"unmatched", "unmatched"},
                          {"total_ns", "total", Unit::nanos},
                          {"bytes_sent", "sent", Unit::bytes},
                          {"bytes_received", "received", Unit::bytes}}};
  for (const auto& [kind, totals] : kinds) {
    table.add({std::string(kind.first), kind.second, totals.operations, totals.unmatched,
               totals.time, totals.bytes_sent, totals.bytes_received});
  }
  table.sort_descending("total_ns");
  scope.explain_mpi_table(table, "collectives");
  return table;
}

}  // namespace

void add_communication(const Analysis& analysis, tables::Report& report) {
  report.tables.push_back(collective_table(analysis.scope));
  report.tables.push_back(message_table(analysis.scope));
  report.tables.push_back(traffic_table(analysis.scope, analysis.lanes));
}

}  // namespace tcmpi::analyses
