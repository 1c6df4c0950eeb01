#include "matching/collectives.hpp"

#include <algorithm>

namespace tcmpi::matching {
namespace {

using timeline::Collective;
using timeline::CollectiveState;
using timeline::no_row;

/// For each communicator, how many parts of a collective may be missing by choice.
std::vector<std::int32_t> count_excused_members(const timeline::Timeline& timeline) {
  std::vector<bool> excused = ranks_that_stop_early(timeline);
  for (const timeline::Pause& pause : timeline.rows<timeline::Pause>()) excused[pause.rank] = true;
  const auto& processes = timeline.rows<timeline::Process>();
  // These say nothing of the communicators that they are in.
  const auto silent = std::count_if(processes.begin(), processes.end(), [&](const auto& process) {
    return excused[process.rank] && (!timeline::was_recorded(process.mpi) || process.summarised);
  });

  const auto& communicators = timeline.rows<timeline::Communicator>();
  std::vector<std::int32_t> counts(communicators.size());
  std::vector<std::int32_t> seen(communicators.size());
  for (const timeline::Member& member : timeline.rows<timeline::Member>()) {
    ++seen[member.communicator];
    if (excused[member.rank]) ++counts[member.communicator];
  }
  const bool any_stopped =
      std::any_of(timeline.rows<timeline::Pause>().begin(), timeline.rows<timeline::Pause>().end(),
                  [](const timeline::Pause& pause) { return is_final(pause.hold); });
  for (std::size_t row = 0; row < counts.size(); ++row) {
    if (silent > 0 || any_stopped || communicators[row].foreign > 0) {
      counts[row] += communicators[row].size - seen[row];
    }
  }
  return counts;
}

}  // namespace

std::vector<record::OperationId> list_collective_parts(const RankIndex& rank,
                                                       timeline::Timeline& own) {
  // Ranks may mix a function with its large-count form.
  FlatMap<std::tuple<StringId>, StringId> names;
  const auto function_of = [&](const record::MpiCollective& seen, RowId call) {
    if (seen.function == 0) return rank.call_at(call).function;
    StringId& name = names[{seen.function}];
    if (name == 0) {
      const std::string& text = text_of(rank.recording().strings, seen.function);
      name = own.intern(std::string(record::without_large_count(text)));
    }
    return name;
  };
  const auto& records = rank.recording().rows<record::MpiCollective>();
  std::vector<record::OperationId> operations;
  operations.reserve(records.size());
  own.rows<Collective>().reserve(records.size());
  own.rows<timeline::CollectivePart>().reserve(records.size());
  for (const record::MpiCollective& seen : records) {
    const RowId call = rank.call(seen.call);
    const RowId communicator = rank.communicator(seen.communicator);
    if (call == no_row || communicator == no_row) continue;
    RowId end_call = seen.completed != 0 ? call : no_row;
    if (const auto* end = seen.completed != 0 ? nullptr : rank.completion(seen.operation);
        end != nullptr && end->outcome == record::Outcome::done) {
      end_call = rank.call(end->call);
    }
    const RowId collective = own.add(Collective{.communicator = communicator,
                                                .sequence = seen.sequence,
                                                .function = function_of(seen, call),
                                                .root = seen.root,
                                                .parts = 1,
                                                .pattern = seen.pattern});
    own.add(rank.spanning(timeline::CollectivePart{.bytes_sent = seen.bytes_sent,
                                                   .bytes_received = seen.bytes_received,
                                                   .collective = collective,
                                                   .call = call,
                                                   .end_call = end_call,
                                                   .rank = rank.rank()},
                          end_call));
    operations.push_back(seen.operation);
  }
  return operations;
}

RowId& CollectiveMatcher::Series::row_of(std::uint64_t sequence) {
  if (rising.empty() || sequence > rising.back().first) {
    return rising.emplace_back(sequence, no_row).second;
  }
  if (next >= rising.size() || rising[next].first != sequence) {
    next = std::lower_bound(rising.begin(), rising.end(), std::pair(sequence, no_row)) -
           rising.begin();
  }
  if (rising[next].first == sequence) return rising[next++].second;
  return others.try_emplace(sequence, no_row).first->second;
}

RowId CollectiveMatcher::join(const Collective& seen) {
  RowId& row = series_[{seen.communicator, seen.sequence >> 32}].row_of(seen.sequence);
  if (row == no_row) return row = timeline_.add(seen);
  Collective& whole = timeline_.rows<Collective>()[row];
  ++whole.parts;
  if (whole.root == no_rank) whole.root = seen.root;
  if (seen.function != whole.function || (seen.root != no_rank && seen.root != whole.root)) {
    whole.state = CollectiveState::mismatched;
  }
  if (seen.pattern != whole.pattern || whole.state == CollectiveState::mismatched) {
    whole.pattern = record::Pattern::unordered;
  }
  return row;
}

void CollectiveMatcher::count_parts() {
  series_ = {};
  const std::vector<std::int32_t> excused = count_excused_members(timeline_);
  for (Collective& collective : timeline_.rows<Collective>()) {
    const std::int32_t missing =
        timeline_.rows<timeline::Communicator>()[collective.communicator].size - collective.parts;
    if (missing == 0 || collective.state == CollectiveState::mismatched) continue;
    collective.state = missing > 0 && missing <= excused[collective.communicator]
                           ? CollectiveState::partly_recorded
                           : CollectiveState::partial;
  }
}

}  // namespace tcmpi::matching
