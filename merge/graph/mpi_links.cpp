#include "graph/mpi_links.hpp"

#include <unordered_map>

#include "base/flat_map.hpp"

namespace tcmpi::graph {
namespace {

using analyses::Scope;
using timeline::MpiCall;
using timeline::no_row;
using timeline::RowId;

// No common transport sends more than this before the receive is posted.
constexpr std::int64_t largest_eager_message = 64 << 10;

/// For each call that may post a receive, the probe in which the program waited for it.
std::unordered_map<RowId, RowId> find_probes(const Scope& scope) {
  const auto& strings = scope.timeline().strings;
  const timeline::StringSet peeks(
      strings, [](std::string_view name) { return name == "MPI_Probe" || name == "MPI_Iprobe"; });
  const timeline::StringSet takes(
      strings, [](std::string_view name) { return name == "MPI_Mprobe" || name == "MPI_Improbe"; });
  if (!peeks.has_any() && !takes.has_any()) return {};
  const timeline::StringSet receives(strings, [](std::string_view name) {
    return name.starts_with("MPI_Recv") || name.starts_with("MPI_Irecv");
  });
  std::unordered_map<RowId, RowId> probes;
  FlatMap<std::pair<Rank, ThreadId>, std::optional<RowId>> last_probes;
  const auto& calls = scope.rows<MpiCall>();
  for (RowId row = 0; row < std::ssize(calls); ++row) {
    const MpiCall& call = calls[row];
    if (takes.has(call.function)) probes[row] = row;
    if (peeks.has(call.function)) last_probes[{call.rank, call.thread}] = row;
    if (!receives.has(call.function)) continue;
    if (const auto probe = std::exchange(last_probes[{call.rank, call.thread}], std::nullopt)) {
      probes[row] = *probe;
    }
  }
  return probes;
}

}  // namespace

MpiLinks::MpiLinks(const Scope& scope)
    : links(scope.rows<MpiCall>().size()),
      traits(scope.rows<MpiCall>().size()),
      partners(traits.size()),
      last_parts(scope.rows<timeline::Collective>().size(), no_row) {
  links.reserve(
      2 * (scope.rows<timeline::Message>().size() + scope.rows<timeline::CollectivePart>().size()));
  link_messages(scope);
  link_collectives(scope);
  for (const timeline::OneSided& access : scope.rows<timeline::OneSided>()) {
    if (access.call != no_row) traits[access.call] |= communicates;
  }
}

void MpiLinks::link_messages(const Scope& scope) {
  const auto& calls = scope.rows<MpiCall>();
  const std::unordered_map<RowId, RowId> probes = find_probes(scope);
  const auto mark = [&](RowId call, unsigned trait) {
    if (call != no_row) traits[call] |= trait;
  };
  const auto begins_within = [&](RowId call, RowId other) {
    return call != no_row && calls[call].start > calls[other].start &&
           calls[call].start <= end_of(calls[other]);
  };
  for (const timeline::Message& message : scope.rows<timeline::Message>()) {
    const RowId sent = message.send_end_call;
    const RowId received = message.receive_end_call;
    const bool known =
        message.send_call != no_row && message.receive_call != no_row &&
        scope.clock_error_between(calls[message.send_call].rank, calls[message.receive_call].rank);
    if (sent != no_row) partners[sent] += 3 * message.receiver + 1;
    if (received != no_row) partners[received] += 7 * message.sender + 1;
    mark(message.send_call, communicates);
    mark(message.receive_call, communicates);
    for (const RowId end : {sent, received}) {
      mark(end, communicates | blocks | (known ? 0 : unmatched));
    }
    if (!known) continue;
    if (const auto probe = probes.empty() ? probes.end() : probes.find(message.receive_call);
        probe != probes.end() && calls[message.send_call].start <= end_of(calls[probe->second])) {
      mark(probe->second, communicates | blocks);
      links.add(probe->second, MpiRole::sender, message.send_call);
    }
    if (received != no_row) {
      links.add(received, MpiRole::sender, message.send_call);
      if (sent != message.send_call && begins_within(sent, received)) {
        links.add(received, MpiRole::progress, sent);
      }
    }
    if (sent == no_row) continue;
    if (message.bytes > largest_eager_message &&
        calls[message.receive_call].start <= end_of(calls[sent])) {
      links.add(sent, MpiRole::receiver, message.receive_call);
    } else if (begins_within(message.receive_call, sent)) {
      links.add(sent, MpiRole::likely_receiver, message.receive_call);
    }
    if (received != message.receive_call && begins_within(received, sent)) {
      links.add(sent, MpiRole::progress, received);
    }
  }
}

void MpiLinks::link_collectives(const Scope& scope) {
  const auto& parts = scope.rows<timeline::CollectivePart>();
  const auto& collectives = scope.rows<timeline::Collective>();
  std::vector<bool> lacks_clock(collectives.size());
  for (RowId row = 0; row < std::ssize(parts); ++row) {
    if (parts[row].call == no_row) continue;
    RowId& last = last_parts[parts[row].collective];
    if (last != no_row && !scope.clock_error_between(parts[last].rank, parts[row].rank)) {
      lacks_clock[parts[row].collective] = true;
    }
    last = row;
  }
  for (RowId row = 0; row < std::ssize(parts); ++row) {
    const timeline::CollectivePart& part = parts[row];
    if (part.call == no_row) continue;
    const timeline::Collective& operation = collectives[part.collective];
    if (operation.pattern == record::Pattern::from_root && part.rank == operation.root)
      last_parts[part.collective] = row;
    const timeline::CollectiveState state = operation.state;
    const bool compares =
        !lacks_clock[part.collective] && state != timeline::CollectiveState::mismatched;
    traits[part.call] |= communicates | collective;
    if (compares) links.add(part.call, MpiRole::enters, row);
    if (part.end_call == no_row) continue;
    const bool whole = compares && state == timeline::CollectiveState::matched;
    traits[part.end_call] |= communicates | blocks | (whole ? 0 : unmatched);
    if (compares) links.add(part.end_call, MpiRole::completes, row);
  }
}

}  // namespace tcmpi::graph
