#include "graph/slowness.hpp"

#include <fmt/core.h>

namespace tcmpi::graph {
namespace {

using Cause = Slowness::Cause;

// A smaller part of the others' work is mostly latency, which does not follow a processor's speed.
constexpr double telling_share = 0.03;
// As shares of the whole slowdown: what counts as slower too, and what as not slower.
constexpr double also_slower = 0.5;
constexpr double not_slower = 0.2;

/// Means over the slow ranks and over the others.
struct Pair {
  double slow = 0;
  double others = 0;
};

struct Piece {
  Pair time;
  Pair threads;  ///< launched, for a kernel
};

std::vector<Piece> compare(const Graph& graph, const Loads& loads, Basis basis,
                           const std::vector<int>& slow) {
  std::vector<Pair> weights(graph.tracked.size());
  for (const Rank rank : loads.ranks()) {
    weights[rank] = std::ranges::binary_search(slow, rank)
                        ? Pair{1 / static_cast<double>(slow.size()), 0}
                        : Pair{0, 1 / static_cast<double>(loads.ranks().size() - slow.size())};
  }
  const auto add = [&](Pair& sum, Rank rank, double amount) {
    sum = {sum.slow + weights[rank].slow * amount, sum.others + weights[rank].others * amount};
  };
  const auto [first, end] = graph.iterations.within(graph.scope.window());
  const auto counts = [&, loop = std::pair(first, end)](const Node& node) {
    const std::int32_t iteration = graph.iteration_of_step[node.step];
    return is_load(graph, node, basis) &&
           (loop.first == loop.second || (iteration >= loop.first && iteration < loop.second));
  };
  std::vector<Piece> pieces(graph.activities.size());
  const auto add_time = [&](const Node& node) {
    add(pieces[node.activity].time, node.rank, static_cast<double>(node.own().length()));
  };
  if (basis == Basis::host) {
    for (const Node& node : graph.nodes) {
      if (counts(node)) add_time(node);
    }
    return pieces;
  }
  const auto& kernels = graph.scope.rows<timeline::Kernel>();
  for (std::size_t row = 0; row < kernels.size(); ++row) {
    if (graph.kernel_ends[row] == no_node) continue;
    const Node& node = graph.nodes[graph.kernel_ends[row]];
    if (!counts(node)) continue;
    const timeline::Kernel& one = kernels[row];
    add_time(node);
    add(pieces[node.activity].threads, node.rank,
        1.0 * one.grid_x * one.grid_y * one.grid_z * one.block_x * one.block_y * one.block_z);
  }
  return pieces;
}

bool has_own_gpus(const Graph& graph, const std::vector<int>& slow) {
  std::vector<std::array<bool, 2>> users(graph.scope.rows<timeline::Device>().size());
  for (const timeline::Kernel& kernel : graph.scope.rows<timeline::Kernel>()) {
    if (kernel.device == timeline::no_row) continue;
    users[kernel.device][std::ranges::binary_search(slow, kernel.rank) ? 1 : 0] = true;
  }
  return std::ranges::none_of(users, [](const auto& used) { return used[0] && used[1]; });
}

/// The host whose ranks are the slow ones, where it has several and there are other hosts.
std::optional<std::string> host_of_all(const Graph& graph, const Loads& loads,
                                       const std::vector<int>& slow) {
  const auto& processes = graph.scope.rows<timeline::Process>();
  const StringId host = processes[slow.front()].host;
  for (const Rank rank : loads.ranks()) {
    if ((processes[rank].host == host) != std::ranges::binary_search(slow, rank)) return {};
  }
  return slow.size() > 1 ? std::optional(graph.scope.timeline().text(host)) : std::nullopt;
}

}  // namespace

Slowness explain_slowness(const Graph& graph, const Loads& loads, Basis basis,
                          const std::vector<int>& slow) {
  if (slow.empty() || slow.size() >= loads.ranks().size()) return {};
  const std::vector<Piece> pieces = compare(graph, loads, basis, slow);
  Pair time;
  double time_for_threads = 0;  // what the slow ranks' launches would take on the others
  for (const Piece& piece : pieces) {
    time = {time.slow + piece.time.slow, time.others + piece.time.others};
    if (piece.threads.others > 0) {
      time_for_threads += piece.time.others * piece.threads.slow / piece.threads.others;
    } else {
      time_for_threads += piece.threads.slow > 0 ? piece.time.slow : piece.time.others;
    }
  }
  if (time.others <= 0 || time.slow <= time.others) return {};
  const double slowdown = time.slow / time.others - 1;
  if (time_for_threads / time.others - 1 >= also_slower * slowdown) {
    return {Cause::more_work, fmt::format("It has more work: it launches {:.2f} times the threads.",
                                          time_for_threads / time.others)};
  }

  std::size_t telling = 0;
  std::size_t slower = 0;
  bool any_as_fast = false;
  for (const Piece& piece : pieces) {
    if (piece.time.others < telling_share * time.others || piece.time.slow == 0) continue;
    const double own = piece.time.slow / piece.time.others - 1;
    ++telling;
    if (own >= also_slower * slowdown) ++slower;
    any_as_fast |= own <= not_slower * slowdown;
  }
  const char* const what = basis == Basis::gpu ? "kernels" : "phases";
  if (any_as_fast) {
    return {Cause::more_work,
            fmt::format("It has more work: some of its {} are as fast as the others'.", what)};
  }
  if (basis == Basis::gpu) {
    if (telling < 2 || slower < telling || !has_own_gpus(graph, slow)) return {};
    return {Cause::slower_gpu,
            fmt::format("Its GPU is slower: its {} main kernels all take longer on the same grids, "
                        "{:.2f} times in all.",
                        telling, slowdown + 1)};
  }
  if (const auto host = host_of_all(graph, loads, slow)) {
    return {Cause::slower_node,
            fmt::format(
                "Its node seems slower: all ranks on {}, and no others, take {:.2f} times as long.",
                *host, slowdown + 1)};
  }
  return {};
}

}  // namespace tcmpi::graph
