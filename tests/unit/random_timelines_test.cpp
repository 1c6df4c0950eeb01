// What must hold of the dependency graph for any run, whole, damaged or impossible.
#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "analyses/analysis.hpp"
#include "nccl_run.hpp"

namespace tcmpi::test {
namespace {

using record::Pattern;

constexpr std::uint64_t seeds = 300;

/// Runs a random program by the rules of MPI, CUDA and NCCL. The same seed gives the same program
/// and the same times, but for the kernel `hot`.
class Simulation {
 public:
  Simulation(std::uint64_t seed, Nanos hot_divisor)
      : random_(seed),
        hot_divisor_(hot_divisor),
        ranks_(1 + pick(5)),
        run_(static_cast<int>(ranks_.size())) {
    for (int step = 0; step < 60; ++step) take_step();
    for (Rank rank = 0; rank < run_.size(); ++rank) {
      launch(rank, "hot", 1);
      for (std::uint32_t stream = 1; stream <= streams; ++stream) synchronise(rank, stream);
      end = std::max(end, ranks_[rank].now);
    }
    for (Rank rank = 0; rank < run_.size(); ++rank)
      run_[rank].collective("MPI_Barrier", ranks_[rank].now, end);
  }

  assembly::Run files() { return run_.finish(end); }

  Nanos end = 0;

 private:
  static constexpr std::uint32_t streams = 3;

  struct State {
    Nanos now = 0;
    std::array<Nanos, streams + 1> free{};  ///< when each stream can go on
  };

  Nanos pick(Nanos count) { return static_cast<Nanos>(random_() % count); }
  Rank any_rank() { return static_cast<Rank>(pick(run_.size())); }
  std::uint32_t any_stream() { return 1 + pick(streams); }
  /// Times are round, so that many things happen at once.
  Nanos any_time() { return pick(6) * 40 * us; }

  void launch(Rank rank, const std::string& name, std::uint32_t stream) {
    State& state = ranks_[rank];
    const Nanos start = std::max(state.now, state.free[stream]);
    state.free[stream] = start + (40 * us + 3 * any_time()) / (name == "hot" ? hot_divisor_ : 1);
    run_[rank].kernel(name, start, state.free[stream], stream,
                      run_[rank].cuda_call("cudaLaunchKernel", state.now, state.now + 20 * us));
    state.now += 20 * us;
  }

  void synchronise(Rank rank, std::uint32_t stream) {
    State& state = ranks_[rank];
    const Nanos done = std::max(state.now, state.free[stream]) + 20 * us;
    run_[rank].synchronise(std::exchange(state.now, done), done, stream);
  }

  void message() {
    const Rank from = any_rank();
    const Rank to = any_rank();
    const Nanos sent = std::exchange(ranks_[from].now, ranks_[from].now + us);
    run_[from].send(to, sent, sent);
    const Nanos posted = ranks_[to].now;
    ranks_[to].now = std::max(posted, sent) + us + any_time();
    run_[to].receive(from, posted, ranks_[to].now);
  }

  void collective() {
    const auto pattern = static_cast<Pattern>(1 + pick(3));
    const Rank root = pattern == Pattern::barrier ? no_rank : any_rank();
    Nanos last = 0;
    for (const State& state : ranks_) last = std::max(last, state.now);
    const Nanos root_enters = root != no_rank ? ranks_[root].now : 0;
    for (Rank rank = 0; rank < run_.size(); ++rank) {
      Nanos ready = pattern == Pattern::from_root ? root_enters : last;
      if (pattern == Pattern::to_root && rank != root) ready = 0;
      const Nanos enter = ranks_[rank].now;
      ranks_[rank].now = std::max(enter, ready) + 20 * us;
      run_[rank].collective("MPI_Collective", enter, ranks_[rank].now, pattern, root);
    }
  }

  void all_reduce_on_gpus() {
    const std::uint32_t stream = any_stream();
    Nanos done = 0;
    for (const State& state : ranks_)
      done = std::max({done, state.now + 20 * us, state.free[stream]});
    done += us + any_time();
    for (Rank rank = 0; rank < run_.size(); ++rank) {
      State& state = ranks_[rank];
      state.now += 20 * us;
      run_.call(rank, NcclFunction::all_reduce, megabyte);
      run_.launch_event(rank, state.now + 10 * us);
      run_[rank].kernel("ncclDevKernel_Any", std::max(state.now, state.free[stream]), done, stream,
                        run_[rank].cuda_call("cudaLaunchKernel", state.now, state.now + 20 * us));
      state.now += 20 * us;
      state.free[stream] = done;
    }
  }

  void take_step() {
    const Rank rank = any_rank();
    State& state = ranks_[rank];
    const std::uint32_t stream = any_stream();
    const std::uint32_t other = any_stream();
    const Nanos kind = pick(10);
    if (kind < 2) {
      const Nanos start = std::exchange(state.now, state.now + us + any_time());
      run_[rank].range("phase " + std::to_string(stream), start, state.now);
    } else if (kind < 5) {
      launch(rank, kind == 2 ? "cold" : "hot", stream);
    } else if (kind == 5) {
      run_[rank].chain_streams(std::exchange(state.now, state.now + 20 * us), other, stream);
      state.free[stream] = std::max(state.free[stream], state.free[other]);
    } else if (kind == 6) {
      synchronise(rank, stream);
    } else if (kind == 7) {
      message();
    } else {
      kind == 8 ? collective() : all_reduce_on_gpus();
    }
  }

  std::mt19937_64 random_;
  Nanos hot_divisor_;
  std::vector<State> ranks_;
  NcclRun run_;
};

/// Loses files and records, pauses, and moves events to where they cannot have been.
void damage(assembly::Run& files, std::mt19937_64& random) {
  if (files.recordings.size() > 1 && random() % 4 == 0) files.recordings.pop_back();
  for (Recording& recording : files.recordings) {
    const auto disturb = [&](auto& rows) {
      for (auto& row : rows) {
        if (random() % 6 == 0) row.start += Ticks(random() % 600'000);
        if (random() % 9 == 0) row.duration = Ticks(random() % 900'000);
      }
    };
    disturb(recording.rows<record::MpiCall>());
    disturb(recording.rows<record::CudaCall>());
    disturb(recording.rows<record::Kernel>());
    const auto lose = [&](auto& rows) {
      std::erase_if(rows, [&](const auto&) { return random() % 15 == 0; });
    };
    lose(recording.rows<record::MpiPost>());
    lose(recording.rows<record::MpiCollective>());
    lose(recording.rows<record::CudaCall>());
    for (record::CudaCall& call : recording.rows<record::CudaCall>())
      call.thread += random() % 5 / 4;
    if (random() % 3 > 0) continue;
    const Ticks pause = SyntheticRank().at(static_cast<Nanos>(random() % (2 * ms)));
    recording.rows<record::HoldChange>() = {{.time = pause, .held = 1},
                                            {.time = pause + Ticks(ms)}};
  }
}

Nanos sum_of(const tables::Report& report, const char* table, const char* key) {
  Nanos sum = 0;
  for (std::size_t row = 0; row < report.table(table).rows.size(); ++row) {
    sum += integer(report, table, row, key);
  }
  return sum;
}

void expect_waits_within_their_calls(const graph::Graph& graph) {
  std::vector<Nanos> waited(graph.nodes.size());
  for (graph::NodeId id = 0; id < graph.nodes.size(); ++id) {
    const graph::Node& node = graph.nodes[id];
    ASSERT_LE(node.ready, node.time);
    ASSERT_LE(node.time, graph.scope.window().end);
    if (is_wait(node.held_by)) waited[id] = node.ready - graph.begin_of(node);
  }
  const auto take = [&](const auto& rows, const std::vector<graph::NodeId>& ends) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (ends[row] == graph::no_node) continue;
      Nanos wait = 0;
      for (graph::NodeId id = ends[row];
           graph.nodes[id].activity == graph.nodes[ends[row]].activity;
           id = graph.nodes[id].previous) {
        wait += std::exchange(waited[id], 0);
      }
      EXPECT_LE(wait, rows[row].duration);
    }
  };
  take(graph.scope.rows<timeline::MpiCall>(), graph.mpi_call_ends);
  take(graph.scope.rows<timeline::Kernel>(), graph.kernel_ends);
  EXPECT_EQ(std::ranges::count(waited, 0), waited.size()) << "a wait lies in no call";
}

/// Gives the total of the waits.
Nanos expect_laws(const timeline::Timeline& timeline, const analyses::Selection& selection) {
  const analyses::Analysis analysis(timeline, selection, {});
  if (!analysis.diagnosis) {
    EXPECT_EQ(analysis.scope.elapsed(), 0);
    return 0;
  }
  const analyses::Diagnosis& diagnosis = *analysis.diagnosis;
  expect_waits_within_their_calls(diagnosis.graph);
  EXPECT_EQ(replay_gain(diagnosis.graph, diagnosis.loads, {}), 0);
  const auto& path = diagnosis.path.by_rank;
  EXPECT_EQ(std::accumulate(path.begin(), path.end(), Nanos{0}), analysis.scope.elapsed());
  EXPECT_GE(diagnosis.network_gain.value_or(0), 0);

  const tables::Report report = analyses::analyse(timeline, selection);
  EXPECT_EQ(sum_of(report, "root_causes", "cost_ns"), sum_of(report, "waits", "total_ns"));
  for (const Nanos wait : diagnosis.waits.by_rank) EXPECT_LE(wait, analysis.scope.elapsed());
  return sum_of(report, "waits", "total_ns");
}

TEST(RandomTimelines, KeepTheLawsOfWaitsPathAndReplay) {
  Nanos waits = 0;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    Simulation job(seed, 1);
    const timeline::Timeline whole = assembly::assemble(job.files());
    waits += expect_laws(whole, {});
    expect_laws(whole, {ms + job.end / 3, ms + job.end / 2, {0}});
    EXPECT_EQ(predicted(whole, "kernel:hot=1"), job.end);
  }
  EXPECT_GT(waits, seeds * ms);
}

TEST(RandomTimelines, KeepThemWhenDamaged) {
  Nanos waits = 0;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    assembly::Run files = Simulation(seed, 1).files();
    damage(files, random);
    waits += expect_laws(assembly::assemble(files), {});
  }
  EXPECT_GT(waits, seeds * ms / 2);
}

TEST(RandomTimelines, AReplayGivesWhatTheChangedProgramTakes) {
  std::uint64_t changed = 0;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    Simulation slow(seed, 1);
    const Simulation fast(seed, 4);
    EXPECT_EQ(predicted(assembly::assemble(slow.files()), "kernel:hot=4"), fast.end) << seed;
    changed += fast.end < slow.end ? 1 : 0;
  }
  EXPECT_GT(changed, seeds * 9 / 10);
}

}  // namespace
}  // namespace tcmpi::test
