// How busy each rank is in each of equal steps of T, by the measures of the efficiency trees.
#include <cmath>

#include "lanes/in_time_order.hpp"
#include "viewer/contents.hpp"
#include "viewer/json_text.hpp"

namespace tcmpi::viewer {
namespace {

using namespace timeline;
using analyses::Analysis;

constexpr std::int64_t fewest_steps = 16;
constexpr std::int64_t most_steps = 160;
constexpr Rank most_rows = 128;
constexpr double parts_of_a_share = 1000;

/// Steps shorter than an iteration would show whose turn it is, and not who has more to do.
std::int64_t count_steps(Interval window, Nanos iteration) {
  const std::int64_t iterations = window.length() / std::max<Nanos>(1, iteration);
  return std::min(std::clamp(iterations, fewest_steps, most_steps), window.length());
}

/// Their mean length, or 0.
Nanos iteration_of(const graph::Iterations& iterations) {
  const std::vector<Nanos>& bounds = iterations.bounds;
  return bounds.size() > 1 ? (bounds.back() - bounds.front()) / (std::ssize(bounds) - 1) : 0;
}

/// Time by rank and step.
class Grid {
 public:
  Grid(Interval window, Nanos iteration, std::size_t ranks)
      : window_(window),
        steps_(count_steps(window, iteration)),
        steps_per_nanosecond_(static_cast<double>(steps_) / static_cast<double>(window.length())),
        until_(ranks, INT64_MIN),
        cells_(ranks * steps_) {}

  /// What the rank's earlier intervals covered counts once. They come in the order of their starts.
  void cover(Rank rank, Interval time) {
    add(rank, {std::max(time.start, until_[rank]), time.end}, 1);
    until_[rank] = std::max(until_[rank], time.end);
  }

  void add(Rank rank, Interval time, double weight) {
    time = time.within(window_);
    if (time.length() == 0) return;
    const double end = place_of(time.end);
    double from = place_of(time.start);
    for (auto step = static_cast<std::int64_t>(from); from < end && step < steps_; ++step) {
      const double to = std::min(end, static_cast<double>(step + 1));
      cells_[step * until_.size() + rank] += weight * (to - std::exchange(from, to));
    }
  }

  [[nodiscard]] double share(Rank rank, std::int64_t step) const {
    return cells_[step * until_.size() + rank];
  }
  [[nodiscard]] Interval window() const { return window_; }
  [[nodiscard]] std::int64_t steps() const { return steps_; }

 private:
  [[nodiscard]] double place_of(Nanos time) const {
    return static_cast<double>(time - window_.start) * steps_per_nanosecond_;
  }

  Interval window_;
  std::int64_t steps_;
  double steps_per_nanosecond_;
  std::vector<Nanos> until_;
  std::vector<double> cells_;
};

/// Setting a GPU up can take most of a short run, and would leave little of the map.
Interval stretch_of_kernels(const analyses::Scope& scope) {
  const auto& kernels = scope.rows<Kernel>();
  Interval all{kernels.empty() ? 0 : kernels.front().start, 0};
  for (const Kernel& kernel : kernels) all.end = std::max(all.end, end_of(kernel));
  return all.within(scope.window()).length() > 0 ? all.within(scope.window()) : scope.window();
}

Grid time_in_kernels(const analyses::Scope& scope, Nanos iteration) {
  Grid grid(stretch_of_kernels(scope), iteration, scope.rows<Process>().size());
  for (const Kernel& kernel : scope.rows<Kernel>()) {
    if (!scope.is_nccl_kernel(kernel.name)) grid.cover(kernel.rank, interval_of(kernel));
  }
  return grid;
}

Grid time_not_useful(const analyses::Scope& scope, Nanos iteration) {
  const auto& processes = scope.rows<Process>();
  Grid grid(scope.window(), iteration, processes.size());
  const StringSet reads_clock(scope.timeline().strings, record::reads_clock);
  const auto is_main = [&](const auto& row) {
    return row.thread == processes[row.rank].main_thread;
  };
  auto gaps = std::span(scope.rows<Gap>());
  const auto add_stalls_until = [&](Nanos time) {
    for (; !gaps.empty() && gaps[0].start <= time; gaps = gaps.subspan(1)) {
      if (gaps[0].cause != record::GapCause::stall || !is_main(gaps[0])) continue;
      grid.cover(gaps[0].rank, interval_of(gaps[0]));
    }
  };
  lanes::in_time_order(scope.rows<MpiCall>(), scope.rows<CudaCall>(),
                       [&]<class Call>(const Call& call) {
                         add_stalls_until(call.start);
                         if constexpr (std::is_same_v<Call, CudaCall>) {
                           if (call.blocking == 0) return;
                         }
                         if (is_main(call) && !reads_clock.has(call.function))
                           grid.cover(call.rank, interval_of(call));
                       });
  add_stalls_until(INT64_MAX);
  for (const MpiPoll& fold : scope.rows<MpiPoll>()) {
    if (!is_main(fold) || reads_clock.has(fold.function)) continue;
    grid.add(fold.rank, interval_of(fold),
             tables::ratio(fold.inside + fold.between, fold.duration).value_or(0));
  }
  return grid;
}

class HeatMap {
 public:
  HeatMap(const analyses::Scope& scope, const analyses::Efficiency& tree, bool on_gpu,
          Nanos iteration)
      : scope_(scope),
        on_gpu_(on_gpu),
        grid_(on_gpu ? time_in_kernels(scope_, iteration) : time_not_useful(scope_, iteration)),
        ranks_(static_cast<Rank>(scope_.rows<Process>().size())),
        recorded_(grid_.window(), iteration, ranks_) {
    for (const analyses::Load& load : tree.loads) {
      const Process& process = scope_.rows<Process>()[load.rank];
      if (process.summarised != 0) continue;
      const TimeSet time = scope_.recorded_time(load.rank) & TimeSet({process.first, process.last});
      for (const Interval& part : time.intervals()) recorded_.cover(load.rank, part);
    }
  }

  [[nodiscard]] Json to_json() const {
    Json rows = Json::array();
    const auto each = (ranks_ + most_rows - 1) / most_rows;
    for (Rank first = 0; first < ranks_; first += each) {
      rows.push_back(row_of(first, std::min(first + each, ranks_)));
    }
    return {{"basis", on_gpu_ ? "gpu" : "host"},
            {"from", grid_.window().start},
            {"to", grid_.window().end},
            {"mean", means()},
            {"rows", rows}};
  }

 private:
  /// Nothing where much of the step was not recorded.
  [[nodiscard]] std::optional<double> busy(Rank rank, std::int64_t step) const {
    constexpr double least_recorded = 0.5;
    const double recorded = recorded_.share(rank, step);
    if (recorded < least_recorded) return std::nullopt;
    const double measured = grid_.share(rank, step) / recorded;
    return std::clamp(on_gpu_ ? measured : 1 - measured, 0.0, 1.0);
  }

  static Json cell(std::optional<double> share) {
    return share ? Json(std::lround(*share * parts_of_a_share)) : Json();
  }

  [[nodiscard]] Json means() const {
    Json cells = Json::array();
    for (std::int64_t step = 0; step < grid_.steps(); ++step) {
      double sum = 0;
      double count = 0;
      for (Rank rank = 0; rank < ranks_; ++rank) {
        if (const auto share = busy(rank, step)) {
          sum += *share;
          ++count;
        }
      }
      cells.push_back(cell(tables::ratio(sum, count)));
    }
    return cells;
  }

  /// Of several ranks, each cell has the busiest: a mean would hide a straggler.
  [[nodiscard]] Json row_of(Rank first, Rank end) const {
    Json cells = Json::array();
    Json ranks = Json::array();
    for (std::int64_t step = 0; step < grid_.steps(); ++step) {
      Rank busiest = first;
      for (Rank rank = first + 1; rank < end; ++rank) {
        if (busy(rank, step) > busy(busiest, step)) busiest = rank;
      }
      cells.push_back(cell(busy(busiest, step)));
      if (end - first > 1) ranks.push_back(busiest - first);
    }
    return {{"first", first}, {"last", end - 1}, {"cells", cells}, {"busiest", ranks}};
  }

  const analyses::Scope& scope_;
  bool on_gpu_;
  Grid grid_;
  Rank ranks_;
  Grid recorded_;  ///< empty for a rank that the tree does not judge
};

}  // namespace

std::string heat_maps_json(const Analysis& analysis) {
  Json maps = Json::array();
  if (!analysis.diagnosis) return maps.dump();
  const Nanos iteration = iteration_of(analysis.diagnosis->graph.iterations);
  for (const bool on_gpu : {true, false}) {
    const auto& tree = on_gpu ? analysis.efficiencies.gpu : analysis.efficiencies.host;
    if (tree) maps.push_back(HeatMap(analysis.scope, *tree, on_gpu, iteration).to_json());
  }
  return maps.dump();
}

}  // namespace tcmpi::viewer
