// What the finders share. A new finding is a file, a line here and one in findings.cpp.
#pragma once

#include "analyses/analysis.hpp"

namespace tcmpi::findings {

using analyses::Finding;
using Findings = std::vector<Finding>;

/// A kernel this short costs little more than its launch, whatever its grid or its code.
constexpr Nanos tiny_kernel = 10 * microsecond;

constexpr Nanos least_gain = millisecond;

/// Any parallel program communicates and waits. POP takes an efficiency of 80% to be acceptable.
constexpr double acceptable_loss = 0.2;

/// What a finder that replays the graph works with.
struct Case {
  explicit Case(const analyses::Analysis& measured);

  /// The gain, or 0 where the changes cannot reach one that is worth a finding.
  [[nodiscard]] Nanos gain(graph::Scenario scenario) const;
  [[nodiscard]] bool is_worthwhile(Nanos gain) const;

  /// Calls `visit(row, event, its last node)` for the kernels or copies that are judged.
  template <class Row, class Visit>
  void for_each(Visit visit) const {
    const auto& rows = scope.rows<Row>();
    const auto& ends = std::is_same_v<Row, timeline::Copy> ? graph.copy_ends : graph.kernel_ends;
    for (timeline::RowId row = 0; row < std::ssize(rows); ++row) {
      const Row& event = rows[row];
      if (ends[row] == graph::no_node || !scope.has_rank(event.rank) ||
          end_of(event) <= busy.start || event.start >= busy.end) {
        continue;
      }
      if constexpr (std::is_same_v<Row, timeline::Kernel>) {
        if (scope.is_nccl_kernel(event.name)) continue;
      }
      visit(row, event, ends[row]);
    }
  }

  /// "would save about 12 ms (25% of the run)"
  [[nodiscard]] std::string would_save(Nanos gain) const;

  const analyses::Analysis& analysis;
  const analyses::Scope& scope;
  const analyses::Diagnosis& diagnosis;
  const graph::Graph& graph;
  /// The stretch that is judged: T, less a GPU program's setting up and tearing down.
  Interval busy;
  /// The time in that without a kernel, on the rank that has least. A replay would let kernels
  /// overlap that the GPU has no room for, so this is the most that launching them sooner can gain.
  Nanos idle = 0;
  /// Where they do, a GPU that one rank leaves idle is not idle.
  bool share_gpus;
};

/// The events that a finding is about.
class Culprits {
 public:
  explicit Culprits(const graph::Graph& graph)
      : graph_(graph), by_rank_(graph.tracked.size()), by_activity_(graph.activities.size()) {}

  void add(graph::NodeId node) { add(node, graph_.nodes[node].own().length()); }
  void add(graph::NodeId node, Nanos time);

  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] Nanos total() const { return total_; }
  [[nodiscard]] Nanos most_on_a_rank() const { return *std::ranges::max_element(by_rank_); }
  [[nodiscard]] tables::RankList ranks() const;

  /// The one with the most time.
  [[nodiscard]] const graph::Activity& chief() const;

  /// A line for each of the few with the most time.
  [[nodiscard]] tables::TextList evidence() const;

  /// One of the chief's.
  [[nodiscard]] std::optional<analyses::Example> example() const;

 private:
  struct Sum {
    std::int64_t count = 0;
    Nanos time = 0;
    std::pair<Nanos, graph::NodeId> example{0, graph::no_node};  ///< with its worth
  };

  const graph::Graph& graph_;
  std::int64_t count_ = 0;
  Nanos total_ = 0;
  std::vector<Nanos> by_rank_;
  std::vector<Sum> by_activity_;
};

std::optional<analyses::Example> example_at(const graph::Graph& graph, graph::NodeId node);

std::string time_text(double time);
inline std::string time_text(Nanos time) { return time_text(static_cast<double>(time)); }

/// These two also judge totals, and runs that cannot be replayed.
Findings find_stragglers(const analyses::Analysis& analysis);
Findings find_late_rank(const analyses::Analysis& analysis);

Findings find_exposed_communication(const Case& run);
Findings find_serialised_ranks(const Case& run);
Findings find_tiny_messages(const Case& run);
Findings find_starved_gpu(const Case& run);
Findings find_slow_copies(const Case& run);
Findings find_synchronisation(const Case& run);
Findings find_tiny_kernels(const Case& run);
Findings find_underfilled_gpu(const Case& run);
Findings find_slow_matrix_kernels(const Case& run);
Findings find_throttling(const Case& run);

}  // namespace tcmpi::findings
