#include "graph/iterations.hpp"

#include <numeric>

#include "base/sorting.hpp"
#include "graph/graph.hpp"
#include "graph/mpi_links.hpp"

namespace tcmpi::graph {
namespace {

using analyses::Scope;
using timeline::Process;
using timeline::RowId;

constexpr std::int64_t fewest_iterations = 3;
// The range that covers the most time is the iteration, unless one that covers nearly as much is
// many times as frequent, as a batch is beside an epoch.
constexpr double nearly_as_much = 0.9;
constexpr std::int64_t many_times = 4;
constexpr double least_coverage = 0.1;

// The period of the communication is taken from this many of one rank's operations.
constexpr std::size_t sample_size = 8192;
constexpr double least_agreement = 0.7;
constexpr double as_good_agreement = 0.98;

/// Whether counts that lie between these two can be those of one loop.
bool counts_agree(const Scope& scope, std::int64_t least, std::int64_t most) {
  // The ranks of a job that was ended have come differently far.
  const std::int64_t slack = scope.timeline().info.complete != 0 ? 0 : 2 + most / 10;
  return least >= fewest_iterations && most - least <= slack;
}

std::int64_t count_tracked(const Graph& graph) { return std::ranges::count(graph.tracked, true); }

Iterations complete(Iterations found, std::int32_t count) {
  std::erase_if(found.marks, [&](const auto& mark) { return mark.iteration > count; });
  sort_mostly_sorted(found.marks, [](const auto& a, const auto& b) { return a.start < b.start; });
  found.bounds.assign(count + 1, INT64_MIN);
  for (const Iterations::Mark& mark : found.marks) {
    found.bounds[mark.iteration] = std::max(found.bounds[mark.iteration], mark.start);
  }
  return found;
}

/// One rank's ranges of one name. One that begins within another of that name is not counted.
struct Repeats {
  std::int64_t count = 0;
  Nanos time = 0;
  Nanos until = INT64_MIN;

  bool add(const timeline::Range& range) {
    if (range.start < until) return false;
    ++count;
    time += range.duration;
    until = end_of(range);
    return true;
  }
};

std::optional<Iterations> from_ranges(const Graph& graph) {
  const Scope& scope = graph.scope;
  const auto counts = [&](const timeline::Range& range) {
    return graph.tracked[range.rank] && graph.activities.is_programs(range);
  };
  FlatMap<std::pair<Rank, Activities::RangeId>, Repeats> repeats;
  for (const timeline::Range& range : scope.rows<timeline::Range>()) {
    if (counts(range)) repeats[{range.rank, graph.activities.range_of(range)}].add(range);
  }
  struct Candidate {
    std::int64_t ranks = 0, least = INT64_MAX, most = 0;
    double time = 0;
  };
  std::map<Activities::RangeId, Candidate> candidates;
  for (const auto& [key, own] : repeats) {
    Candidate& all = candidates[key.second];
    all = {all.ranks + 1, std::min(all.least, own.count), std::max(all.most, own.count),
           all.time + static_cast<double>(own.time)};
  }
  const std::int64_t ranks = count_tracked(graph);
  std::erase_if(candidates, [&](const auto& entry) {
    return entry.second.ranks < ranks ||
           !counts_agree(scope, entry.second.least, entry.second.most);
  });
  auto best =
      std::ranges::max_element(candidates, {}, [](const auto& entry) { return entry.second.time; });
  if (best == candidates.end()) return std::nullopt;
  const double longest = best->second.time;
  for (auto finer = best; finer != candidates.end();) {
    best = std::exchange(finer, candidates.end());
    for (auto other = candidates.begin(); other != candidates.end(); ++other) {
      const Candidate& one = other->second;
      if (one.time >= nearly_as_much * longest && one.least >= many_times * best->second.least &&
          (finer == candidates.end() || one.time > finer->second.time)) {
        finer = other;
      }
    }
  }

  Iterations found{"range", graph.activities.range_name(best->first), {}, {}};
  const auto count = static_cast<std::int32_t>(best->second.least);
  std::vector<Repeats> passed(graph.tracked.size());
  for (const timeline::Range& range : scope.rows<timeline::Range>()) {
    if (!counts(range) || graph.activities.range_of(range) != best->first) continue;
    Repeats& own = passed[range.rank];
    if (!own.add(range) || own.count > count) continue;
    found.marks.push_back({range.start, range.rank, static_cast<std::int32_t>(own.count - 1)});
    if (own.count == count) found.marks.push_back({end_of(range), range.rank, count});
  }
  return complete(std::move(found), count);
}

/// A kind of operation. The `name` means the same on all ranks, and the `detail` need not.
struct Symbol {
  std::uint32_t name;
  std::uint64_t detail;
  bool is_collective;

  bool operator==(const Symbol&) const = default;
};

/// The shortest distance at which the sequence repeats about as well as at any; 0 for none.
std::size_t period_of(const std::vector<std::uint32_t>& sequence) {
  std::vector<double> agreements{0};
  for (std::size_t period = 1; period * fewest_iterations <= sequence.size(); ++period) {
    std::uint32_t equal = 0;
    for (std::size_t at = period; at < sequence.size(); ++at) {
      equal += sequence[at] == sequence[at - period] ? 1 : 0;
    }
    agreements.push_back(equal / static_cast<double>(sequence.size() - period));
  }
  const double best = *std::ranges::max_element(agreements);
  if (best < least_agreement) return 0;
  return std::ranges::find_if(agreements,
                              [&](double one) { return one >= as_good_agreement * best; }) -
         agreements.begin();
}

/// `for_each(visit)` calls `visit(rank, symbol, time)` for each operation, in the order of time.
template <class ForEach, class NameOf>
std::optional<Iterations> from_operations(const Graph& graph, ForEach for_each, NameOf name_of) {
  struct Use {
    Symbol symbol;
    std::int64_t count;
  };
  FlatMap<std::tuple<Rank, std::uint32_t, std::uint64_t>, Use> uses;
  std::vector<std::uint32_t> sample;
  const auto sampled = std::ranges::find(graph.tracked, true) - graph.tracked.begin();
  for_each([&](Rank rank, const Symbol& symbol, Nanos /*time*/) {
    const std::size_t id = uses.position_of({rank, symbol.name, symbol.detail});
    Use& use = uses.entry_at(id).second;
    use = {symbol, use.count + 1};
    if (rank == sampled && sample.size() < sample_size) sample.push_back(id);
  });
  const std::size_t period = period_of(sample);
  if (period == 0) return std::nullopt;

  std::map<std::uint32_t, std::int64_t> in_period;
  for (std::size_t at = 0; at < period; ++at)
    ++in_period[sample[(sample.size() - period) / 2 + at]];
  const auto use_of = [&](const auto& entry) { return uses.entry_at(entry.first).second; };
  const auto marker = std::ranges::min_element(in_period, {}, [&](const auto& entry) {
    return std::tuple(use_of(entry).count < fewest_iterations * entry.second, entry.second,
                      !use_of(entry).symbol.is_collective, use_of(entry).count);
  });
  const Symbol wanted = use_of(*marker).symbol;
  std::int64_t count = use_of(*marker).count / marker->second;

  // Other ranks may pass other calls, as those at the edge of a grid do.
  struct Choice {
    Symbol symbol{};
    std::int64_t each = 0, seen = 0, total = 0;
    Nanos first_end = 0;
  };
  std::vector<Choice> choices(graph.tracked.size());
  for (const auto& [key, use] : uses) {
    if (count == 0) break;
    const std::int64_t each = (use.count + count / 2) / count;
    if (each == 0) continue;
    const std::int64_t own = use.count / each;
    if (!counts_agree(graph.scope, std::min(own, count), std::max(own, count))) continue;
    Choice& choice = choices[std::get<0>(key)];
    const auto rating = [&](const Symbol& symbol, std::int64_t per_iteration) {
      return std::pair(symbol.name != wanted.name, per_iteration);
    };
    if (choice.each == 0 || rating(use.symbol, each) < rating(choice.symbol, choice.each)) {
      choice = {use.symbol, each, 0, own};
    }
  }
  Iterations found{"communication", name_of(wanted.name), {}, {}};
  for (Rank rank = 0; rank < std::ssize(choices); ++rank) {
    if (!graph.tracked[rank]) continue;
    if (choices[rank].each == 0) return std::nullopt;
    count = std::min(count, choices[rank].total);
  }
  for_each([&](Rank rank, const Symbol& symbol, Nanos time) {
    Choice& choice = choices[rank];
    if (symbol != choice.symbol || ++choice.seen % choice.each != 0) return;
    // Nothing marks the start of the first, which is taken to be as long as the second.
    if (choice.seen == choice.each) choice.first_end = time;
    if (choice.seen == 2 * choice.each) {
      const Nanos earliest =
          std::min(choice.first_end, work_of(graph.scope.rows<Process>()[rank]).start);
      found.marks.push_back(
          {std::max(earliest, choice.first_end - (time - choice.first_end)), rank, 0});
    }
    // Just after the call's start, so that the work before it is in the iteration that it ends.
    found.marks.push_back({time + 1, rank, static_cast<std::int32_t>(choice.seen / choice.each)});
  });
  return complete(std::move(found), static_cast<std::int32_t>(count));
}

/// Partners tell apart the exchanges that one line of the program makes, unless they come by
/// chance.
std::optional<Iterations> from_mpi(const Graph& graph, const MpiLinks& links, bool by_partners) {
  const auto& calls = graph.scope.rows<timeline::MpiCall>();
  const auto for_each = [&](auto visit) {
    for (RowId row = 0; row < std::ssize(calls); ++row) {
      const std::uint8_t traits = links.traits[row];
      if ((traits & (MpiLinks::blocks | MpiLinks::collective)) == 0) continue;
      const timeline::MpiCall& call = calls[row];
      if (!graph.tracked[call.rank]) continue;
      visit(call.rank,
            Symbol{call.function, call.site << 8 | (by_partners ? links.partners[row] : 0U),
                   (traits & MpiLinks::collective) != 0},
            call.start);
    }
  };
  return from_operations(graph, for_each,
                         [&](StringId name) { return graph.scope.timeline().text(name); });
}

std::optional<Iterations> from_nccl(const Graph& graph) {
  const Scope& scope = graph.scope;
  const auto for_each = [&](auto visit) {
    for (const timeline::NcclPart& part : scope.rows<timeline::NcclPart>()) {
      if (!graph.tracked[part.rank] || part.kernel == timeline::no_row) continue;
      const RowId launch = scope.rows<timeline::Kernel>()[part.kernel].call;
      visit(
          part.rank,
          Symbol{static_cast<std::uint32_t>(part.function), static_cast<std::uint64_t>(part.bytes),
                 !is_point_to_point(part.function)},
          launch != timeline::no_row ? scope.rows<timeline::CudaCall>()[launch].start : part.start);
    }
  };
  return from_operations(graph, for_each, [](std::uint32_t function) {
    return "nccl" + std::string(name_of(static_cast<record::NcclFunction>(function)));
  });
}

Nanos length_of(const std::optional<Iterations>& found) {
  return found ? found->steady_part().value_or(Interval{}).length() : -1;
}

}  // namespace

std::pair<std::int32_t, std::int32_t> Iterations::within(Interval window) const {
  const auto middle = [&](std::int32_t at) { return std::midpoint(bounds[at], bounds[at + 1]); };
  std::int32_t first = 0;
  std::int32_t end = count();
  while (first < end && middle(first) < window.start) ++first;
  while (first < end && middle(end - 1) > window.end) --end;
  return {first, end};
}

Iterations find_iterations(const Graph& graph, const MpiLinks& links) {
  std::optional<Iterations> best = from_ranges(graph);
  const auto enough =
      static_cast<Nanos>(least_coverage * static_cast<double>(graph.scope.elapsed()));
  if (best && length_of(best) >= enough) return std::move(*best);
  std::array others{from_mpi(graph, links, true), from_nccl(graph)};
  if (!others[0]) others[0] = from_mpi(graph, links, false);
  for (std::optional<Iterations>& other : others) {
    const bool same_loop = best && other && std::abs(best->count() - other->count()) <= 2;
    if (!same_loop && length_of(other) > 2 * std::max<Nanos>(length_of(best), 0))
      best = std::move(other);
  }
  return std::move(best).value_or(Iterations());
}

void include_gpu_work(Graph& graph) {
  std::vector<Nanos>& bounds = graph.iterations.bounds;
  for (const NodeId id : graph.kernel_ends) {
    if (id == no_node) continue;
    const std::int32_t iteration = graph.iteration_of_step[graph.nodes[id].step];
    if (iteration >= 0)
      bounds[iteration + 1] = std::max(bounds[iteration + 1], graph.nodes[id].time);
  }
  for (std::size_t at = 1; at < bounds.size(); ++at)
    bounds[at] = std::max(bounds[at], bounds[at - 1]);
}

}  // namespace tcmpi::graph
