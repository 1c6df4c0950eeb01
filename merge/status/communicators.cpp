#include "status/communicators.hpp"

#include <algorithm>

namespace tcmpi::status {
namespace {

using record::CommunicatorState;
using record::OpenOperation;

/// A blocking collective is counted only as it returns.
std::set<std::uint32_t> those_with_a_blocking_collective(const Process& process) {
  std::set<std::uint32_t> indexes;
  for (const OpenOperation& operation : process.rows<OpenOperation>()) {
    if (operation.kind == record::OperationKind::collective && operation.posted == 0) {
      indexes.insert(operation.communicator);
    }
  }
  return indexes;
}

}  // namespace

std::span<const Member> Communicator::absent_from(std::uint64_t sequence) const {
  return {members.begin(), std::ranges::upper_bound(members, sequence, {}, &Member::entered)};
}

Rank Communicator::rank_at(const CommunicatorState& own, std::int32_t position) const {
  if (position < 0) return no_rank;
  if (is_world()) return position < size ? position : no_rank;
  if (ranks.empty()) return no_rank;
  Rank leader = own.leader;
  if (inter) {
    const Rank first = ranks.begin()->first.first;
    leader = first != own.leader ? first : ranks.rbegin()->first.first;
    if (leader == own.leader) return no_rank;
  }
  const auto found = ranks.find({leader, position});
  return found != ranks.end() ? found->second : no_rank;
}

Communicators::Communicators(const Job& job) {
  std::map<std::pair<record::GroupKind, std::uint64_t>, Communicator*> by_id;
  for (const Process& process : job.processes) {
    const std::set<std::uint32_t> inside = those_with_a_blocking_collective(process);
    for (const CommunicatorState& place : process.rows<CommunicatorState>()) {
      if (place.id == 0 || place.position < 0 || place.position >= place.size) continue;
      Communicator*& communicator = by_id[{place.kind, place.id}];
      if (communicator == nullptr) {
        communicator = &all_.emplace_back();
        communicator->id = place.id;
        communicator->kind = place.kind;
        communicator->inter = place.remote_size > 0;
        communicator->size = std::int64_t{place.size} + std::max(place.remote_size, 0);
      }
      communicator->members.push_back(
          {&process, place, place.collectives + inside.count(place.index)});
      communicator->ranks[{place.leader, place.position}] = process.rank();
      places_[{process.rank(), place.index}] = {communicator, &place};
      memberships_.emplace(process.rank(), communicator);
    }
    if (process.info.mpi_thread != 0 && !process.rows<record::ProcessState>().empty()) {
      const bool has_come = process.is_ending_mpi() || process.state().finished_mpi != 0;
      finalize_.members.push_back({&process, {}, has_come ? 1U : 0U});
    }
  }
  for (Communicator& one : all_) std::ranges::stable_sort(one.members, {}, &Member::entered);
  std::ranges::stable_sort(finalize_.members, {}, &Member::entered);
}

Communicators::Place Communicators::find(const Process& process, std::uint32_t index) const {
  const auto found = places_.find({process.rank(), index});
  return found != places_.end() ? found->second : Place{};
}

bool Communicators::is_member(const Process& process, const Communicator& communicator) const {
  return memberships_.contains({process.rank(), &communicator});
}

Rank Communicators::peer_of(const Process& process, const OpenOperation& operation) const {
  if (operation.peer != no_rank) return operation.peer;
  const Place place = find(process, operation.communicator);
  if (place.communicator == nullptr) return no_rank;
  return place.communicator->rank_at(*place.own, operation.position);
}

}  // namespace tcmpi::status
