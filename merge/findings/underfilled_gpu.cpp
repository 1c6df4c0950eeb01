// Kernels that run alone on a fraction of the multiprocessors. A few of them in a row could run
// side by side; else each needs a larger grid.
#include <fmt/core.h>

#include "findings/finding.hpp"

namespace tcmpi::findings {
namespace {

using graph::NodeId;
using graph::Tie;
using timeline::Kernel;

constexpr double largest_small_fill = 2.0 / 3;
// A longer row is a loop, in which each kernel most likely needs the one before.
constexpr std::size_t longest_row = 64;

struct Small {
  const Kernel* kernel;
  NodeId end;
  double fill;
};

struct Group {
  explicit Group(const graph::Graph& graph) : kernels(graph) {}

  void add(const Small& small, double rest) {
    scenario.scale_node(small.end, rest);
    kernels.add(small.end);
    fill += small.fill * static_cast<double>(small.kernel->duration);
  }

  [[nodiscard]] double percent_filled() const {
    return 100 * fill / static_cast<double>(kernels.total());
  }

  graph::Scenario scenario;
  Culprits kernels;
  double fill = 0;
};

class Sorter {
 public:
  explicit Sorter(const Case& run)
      : alone(run.graph), in_rows(run.graph), run_(run), ranks_(run.graph.tracked.size()) {
    for (const timeline::Stream& stream : run.scope.rows<timeline::Stream>()) {
      if (stream.kind == record::StreamKind::legacy) {
        default_streams_[{stream.rank, stream.context, stream.stream}] = true;
      }
    }
  }

  void add(const Kernel& kernel, NodeId end) {
    if (kernel.duration <= tiny_kernel || kernel.device == timeline::no_row) return;
    OfRank& rank = ranks_[kernel.rank];
    const Nanos overlap =
        std::exchange(rank.until, std::max(rank.until, end_of(kernel))) - kernel.start;
    const bool overlaps = overlap > kernel.duration / 10;
    if (overlaps && !rank.row.empty()) rank.row.pop_back();
    const double blocks = 1.0 * kernel.grid_x * kernel.grid_y * kernel.grid_z;
    const double units = run_.scope.rows<timeline::Device>()[kernel.device].multiprocessors;
    const bool is_small = !overlaps && blocks > 0 && blocks <= largest_small_fill * units;
    if (!is_small || !continues(rank.row, kernel, end)) close(rank.row);
    if (is_small) rank.row.push_back({&kernel, end, blocks / units});
  }

  void finish() {
    for (OfRank& rank : ranks_) close(rank.row);
  }

  Group alone;
  Group in_rows;
  std::int64_t by_default_stream = 0;

 private:
  struct OfRank {
    Nanos until = 0;
    std::vector<Small> row;
  };

  /// It was launched while the one before still ran, and no event says that it needs that.
  [[nodiscard]] bool continues(const std::vector<Small>& row, const Kernel& kernel,
                               NodeId end) const {
    if (row.empty() || kernel.call == timeline::no_row || kernel.graph_node != 0) return false;
    const auto& nodes = run_.graph.nodes;
    return nodes[end].step == nodes[row.back().end].step &&
           nodes[nodes[end].previous].held_by != Tie::stream_event &&
           run_.scope.rows<timeline::CudaCall>()[kernel.call].start < end_of(*row.back().kernel);
  }

  void close(std::vector<Small>& row) {
    double sum = 0;
    double filled = 0;
    double longest = 0;
    for (const Small& small : row) {
      const auto time = static_cast<double>(small.kernel->duration);
      sum += time;
      filled += time * small.fill;
      longest = std::max(longest, time);
    }
    for (const Small& small : row) {
      const Kernel& kernel = *small.kernel;
      if (row.size() == 1 || row.size() > longest_row) {
        alone.add(small,
                  std::max(small.fill, tables::ratio(tiny_kernel, kernel.duration).value_or(1)));
        continue;
      }
      in_rows.add(small, std::max(longest, filled) / sum);
      const auto& nodes = run_.graph.nodes;
      if (nodes[nodes[small.end].previous].held_by == Tie::default_stream ||
          default_streams_.contains({kernel.rank, kernel.context, kernel.stream})) {
        ++by_default_stream;
      }
    }
    row.clear();
  }

  const Case& run_;
  std::vector<OfRank> ranks_;
  FlatMap<std::tuple<Rank, std::uint32_t, std::uint32_t>, bool> default_streams_;
};

}  // namespace

Findings find_underfilled_gpu(const Case& run) {
  if (run.share_gpus) return {};
  Sorter sorter(run);
  run.for_each<Kernel>([&](auto, const Kernel& kernel, NodeId end) { sorter.add(kernel, end); });
  sorter.finish();

  Findings findings;
  Group& rows = sorter.in_rows;
  if (const Nanos gain = run.gain(std::move(rows.scenario)); run.is_worthwhile(gain)) {
    const bool by_default = 2 * sorter.by_default_stream > rows.kernels.count();
    findings.push_back(
        {"serialised_work", rows.kernels.ranks(), gain,
         fmt::format(
             "{} kernels that each fill {:.0f}% of the GPU run one after another, {}. If they "
             "are independent, running them side by side {}.",
             rows.kernels.count(), rows.percent_filled(),
             by_default ? "held in line by the default stream" : "on one stream",
             run.would_save(gain)),
         by_default ? "Launch them on streams made with cudaStreamNonBlocking, and keep work off "
                      "the default stream."
                    : "Give each a stream of its own, or do them all in one launch.",
         rows.kernels.evidence(), rows.kernels.example()});
  }
  Group& alone = sorter.alone;
  if (const Nanos gain = run.gain(std::move(alone.scenario)); run.is_worthwhile(gain)) {
    findings.push_back(
        {"small_grids", alone.kernels.ranks(), gain,
         fmt::format(
             "{} launches have blocks for only {:.0f}% of the GPU's multiprocessors, mostly "
             "of {}. Spreading their work over all {}.",
             alone.kernels.count(), alone.percent_filled(), alone.kernels.chief().in_words(),
             run.would_save(gain)),
         "Launch several blocks for each multiprocessor, with less work in each, or batch several "
         "problems into one launch.",
         alone.kernels.evidence(), alone.kernels.example()});
  }
  return findings;
}

}  // namespace tcmpi::findings
