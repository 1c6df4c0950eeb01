#include "matching/collectives.hpp"

#include <algorithm>
#include <span>

namespace tcmpi::matching {
namespace {

using timeline::CollectiveState;
using timeline::no_row;

struct Part {
  RowId communicator;
  const record::MpiCollective* record;
  timeline::CollectivePart row;

  [[nodiscard]] auto key() const { return std::pair(communicator, record->sequence); }
};

void collect_parts(const RankIndex& rank, std::vector<Part>& parts) {
  for (const record::MpiCollective& seen : rank.recording().rows<record::MpiCollective>()) {
    const RowId call = rank.call(seen.call);
    const RowId communicator = rank.communicator(seen.communicator);
    if (call == no_row || communicator == no_row) continue;
    RowId end_call = seen.completed != 0 ? call : no_row;
    if (const auto* end = seen.completed != 0 ? nullptr : rank.completion(seen.operation);
        end != nullptr && end->outcome == record::Outcome::done) {
      end_call = rank.call(end->call);
    }
    parts.push_back({communicator,
                     &seen,
                     {.bytes_sent = seen.bytes_sent,
                      .bytes_received = seen.bytes_received,
                      .call = call,
                      .end_call = end_call,
                      .rank = rank.rank()}});
  }
}

void add_collective(std::span<Part> parts, timeline::Timeline& timeline) {
  const auto& calls = timeline.rows<timeline::MpiCall>();
  const Part& first = parts.front();
  const bool whole =
      std::ssize(parts) == timeline.rows<timeline::Communicator>()[first.communicator].size;
  timeline::Collective collective{
      .communicator = first.communicator,
      .sequence = first.record->sequence,
      .function = calls[first.row.call].function,
      .root = no_rank,
      .parts = static_cast<std::int32_t>(parts.size()),
      .pattern = first.record->pattern,
      .state = whole ? CollectiveState::matched : CollectiveState::partial};
  for (const Part& part : parts) {
    const Rank root = part.record->root;
    if (collective.root == no_rank) collective.root = root;
    if (calls[part.row.call].function != collective.function ||
        (root != no_rank && root != collective.root)) {
      collective.state = CollectiveState::mismatched;
    }
    if (part.record->pattern != collective.pattern ||
        collective.state == CollectiveState::mismatched) {
      collective.pattern = record::Pattern::unordered;
    }
  }
  const RowId row = timeline.add(collective);
  for (Part& part : parts) {
    part.row.collective = row;
    timeline.add(part.row);
  }
}

}  // namespace

void match_collectives(const std::vector<RankIndex>& ranks, timeline::Timeline& timeline) {
  std::vector<Part> parts;
  for (const RankIndex& rank : ranks) collect_parts(rank, parts);
  std::stable_sort(parts.begin(), parts.end(),
                   [](const Part& a, const Part& b) { return a.key() < b.key(); });
  for (auto first = parts.begin(); first != parts.end();) {
    const auto last = std::find_if(first, parts.end(),
                                   [&](const Part& part) { return part.key() != first->key(); });
    add_collective({first, last}, timeline);
    first = last;
  }
}

}  // namespace tcmpi::matching
