#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "status/findings.hpp"
#include "status/wording.hpp"

namespace tcmpi::status {
namespace {

using record::OpenOperation;

constexpr std::size_t most_parties_to_name = 4;

/// A root or a size that is not known is -1.
struct Call {
  Rank rank;
  std::string_view function;
  Rank root;
  std::int64_t bytes;
};

struct Waiter {
  Rank rank;
  std::uint64_t sequence;
  Nanos waited;
};

struct History {
  std::map<std::uint64_t, std::vector<Call>> calls;
  std::vector<Waiter> waiters;
};

using Histories = std::map<const Communicator*, History>;

void add_recent(const Process& process, const Communicators& communicators, Histories& histories) {
  for (const record::RecentCollective& one : process.rows<record::RecentCollective>()) {
    const auto [communicator, own] = communicators.find(process, one.communicator);
    if (communicator == nullptr || process.text(one.function).empty()) continue;
    Rank root = communicator->is_nccl() ? communicator->rank_at(*own, one.root) : one.root;
    if (communicator->inter) root = no_rank;
    histories[communicator].calls[one.sequence].push_back(
        {process.rank(), record::without_large_count(process.text(one.function)), root, one.bytes});
  }
}

/// Only calls that have lasted: one that is just returning has been counted already.
void add_open(const Process& process, const Communicators& communicators, Nanos patience,
              Histories& histories) {
  std::map<ThreadId, Nanos> lasted;
  Nanos on_gpu = -1;
  for (const record::ThreadState& thread : process.rows<record::ThreadState>()) {
    if (thread.lasted < patience) continue;
    lasted[thread.thread] = thread.lasted;
    if (thread.doing == record::Doing::in_gpu_call && process.is_main(thread))
      on_gpu = thread.lasted;
  }
  for (const OpenOperation& open : process.rows<OpenOperation>()) {
    const Communicator* communicator = communicators.find(process, open.communicator).communicator;
    if (open.kind != record::OperationKind::collective || communicator == nullptr ||
        !lasted.contains(open.thread) || process.text(open.function).empty()) {
      continue;
    }
    History& history = histories[communicator];
    history.calls[open.sequence].push_back(
        {process.rank(), record::without_large_count(process.text(open.function)),
         communicator->inter ? no_rank : communicators.peer_of(process, open), -1});
    history.waiters.push_back({process.rank(), open.sequence, lasted[open.thread]});
  }
  for (const record::CommunicatorState& place : process.rows<record::CommunicatorState>()) {
    const Communicator* communicator = communicators.find(process, place.index).communicator;
    if (on_gpu < 0 || communicator == nullptr || !communicator->is_nccl()) continue;
    histories[communicator].waiters.push_back({process.rank(), place.collectives, on_gpu});
  }
}

using Parties = std::map<std::string, std::vector<int>>;

/// The ranks by what they called, told apart by the first thing that differs. Empty where none
/// does.
Parties parties_of(const std::vector<Call>& calls) {
  const auto differ = [&](auto field, auto is_known) {
    const auto first = std::ranges::find_if(calls, is_known, field);
    return std::any_of(first, calls.end(), [&](const Call& call) {
      return is_known(call.*field) && call.*field != (*first).*field;
    });
  };
  const auto is_counted = [](std::int64_t number) { return number >= 0; };
  const bool by_function = differ(&Call::function, [](std::string_view) { return true; });
  const bool by_root = !by_function && differ(&Call::root, is_counted);
  const bool by_bytes = !by_function && !by_root && differ(&Call::bytes, is_counted);
  Parties parties;
  for (const Call& call : calls) {
    if (by_function) {
      parties[std::string(call.function)].push_back(call.rank);
    } else if (by_root && call.root >= 0) {
      parties[fmt::format("{} with root {}", call.function, call.root)].push_back(call.rank);
    } else if (by_bytes && call.bytes >= 0) {
      parties[fmt::format("{} with {} bytes", call.function, call.bytes)].push_back(call.rank);
    }
  }
  return parties;
}

Finding describe(const Communicator& communicator, std::uint64_t sequence, const History& history,
                 const Parties& parties) {
  std::vector<std::pair<std::string, std::vector<int>>> by_size;
  for (const auto& [call, ranks] : parties) by_size.emplace_back(call, tidy(ranks));
  std::ranges::stable_sort(by_size, std::greater(),
                           [](const auto& party) { return party.second.size(); });
  const bool has_majority = by_size[0].second.size() > by_size[1].second.size();
  Finding finding{.id = "mismatch", .hang = Hang::unproven};
  finding.function = by_size[0].first.substr(0, by_size[0].first.find(' '));
  std::string text =
      fmt::format("collective {} on {} does not match: ", sequence + 1, name_of(communicator));
  for (std::size_t at = 0; at < by_size.size(); ++at) {
    const auto& [call, ranks] = by_size[at];
    if (at > 0 || !has_majority)
      finding.ranks.insert(finding.ranks.end(), ranks.begin(), ranks.end());
    if (at < most_parties_to_name)
      text += (at > 0 ? "; " : "") + name_ranks(ranks) + " called " + call;
  }
  for (const Waiter& waiter : history.waiters) {
    if (waiter.sequence < sequence) continue;
    finding.waiting.push_back(waiter.rank);
    finding.waited = std::max(finding.waited.value_or(0), waiter.waited);
    // Those that got past it may, by luck, get past the next ones too.
    const bool is_sure = waiter.sequence == sequence && !communicator.is_nccl();
    finding.hang = std::max(finding.hang, is_sure ? Hang::certain : Hang::likely);
  }
  finding.ranks = tidy(finding.ranks);
  finding.waiting = tidy(finding.waiting);
  finding.message = sentence(text);
  return finding;
}

}  // namespace

std::vector<Finding> find_mismatches(const Job& job, const Communicators& communicators,
                                     Nanos patience) {
  Histories histories;
  for (const Process& process : job.processes) {
    add_recent(process, communicators, histories);
    add_open(process, communicators, patience, histories);
  }
  std::vector<Finding> findings;
  for (const Communicator& communicator : communicators.all()) {
    const History& history = histories[&communicator];
    for (const auto& [sequence, calls] : history.calls) {
      const Parties parties = parties_of(calls);
      if (parties.size() < 2) continue;
      findings.push_back(describe(communicator, sequence, history, parties));
      break;
    }
  }
  return findings;
}

}  // namespace tcmpi::status
