#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <random>

#include "clocks/corridor.hpp"
#include "synthetic_run.hpp"

namespace tcmpi::test {
namespace {

using timeline::Process;
using timeline::Timeline;

constexpr Nanos hour = 3600 * second;
constexpr Nanos network = 2 * us;

enum class Wander : std::uint8_t { none, waves, random_walk, jumps };

/// How far a clock has run ahead, with a drift that stays within 100 ppm.
std::function<double(Nanos)> wandering(Wander kind, std::mt19937& random) {
  constexpr double limit = 100e-6;
  constexpr Nanos step = 10 * ms;
  std::uniform_real_distribution<double> uniform(-1, 1);
  const double period = 250 + 150 * uniform(random);  // in steps
  const double phase = uniform(random) * std::numbers::pi;
  double drift = limit * uniform(random);
  std::vector<double> ahead{0};
  for (int index = 0; index < 2200; ++index) {
    if (kind == Wander::waves) {
      drift = limit * std::sin(phase + 2 * std::numbers::pi * index / period);
    }
    if (kind == Wander::random_walk) {
      drift = std::clamp(drift + 10e-6 * uniform(random), -limit, limit);
    }
    if (kind == Wander::jumps && index % 73 == 0) drift = limit * uniform(random);
    ahead.push_back(ahead.back() + drift * step);
  }
  return [ahead](Nanos time) {
    const double place = static_cast<double>(time + second) / step;
    const auto index = static_cast<std::size_t>(place);
    return std::lerp(ahead.at(index), ahead.at(index + 1), place - static_cast<double>(index));
  };
}

/// A job on nodes whose clocks are hours apart, joined by a network that needs 2 us and more.
class Cluster {
 public:
  Cluster(int nodes, Wander wander, unsigned seed, Wander ticks_against_clock = Wander::none)
      : run(nodes), random_(seed) {
    for (Rank rank = 0; rank < nodes; ++rank) {
      SyntheticRank& node = run[rank];
      node.recording.info.clock_id = std::to_string(rank);
      node.wall_clock_error = static_cast<Nanos>(random_() % 2000) * ms;
      const Nanos offset = static_cast<Nanos>(random_() % 48) * hour + second;
      const auto drift = wandering(wander, random_);
      const auto tick_drift = wandering(ticks_against_clock, random_);
      node.monotonic = [=](Nanos time) { return offset + time + std::llround(drift(time)); };
      node.ticks = [=](Nanos time) {
        return offset * 2 +
               std::llround(2.6 * (static_cast<double>(time) + drift(time) + tick_drift(time)));
      };
    }
  }

  Nanos latency() {
    return network + std::llround(std::exponential_distribution(1 / 500.0)(random_));
  }
  Nanos jitter() { return static_cast<Nanos>(random_() % 3000); }

  void probe(Nanos start) {
    for (Rank partner = 1; partner < run.size(); ++partner) {
      Nanos time = start;
      for (int leg = 0; leg < 64; ++leg) {
        const Rank from = leg % 2 == 0 ? 0 : partner;
        const Ticks sent = run[from].at(time);
        time += latency();
        run[partner - from].add(record::ClockProbe{sent, run[partner - from].at(time), from});
      }
    }
  }

  void message(Rank from, Rank to, Nanos time) {
    run[from].send(to, time, time + 200);
    run[to].receive(from, time, time + latency());
  }

  void halo_exchange(Nanos time) {
    for (Rank rank = 0; rank < run.size(); ++rank) {
      message(rank, (rank + 1) % run.size(), time + jitter());
      message((rank + 1) % run.size(), rank, time + 20 * us + jitter());
    }
  }

  /// By recursive doubling, so it takes several trips through the network.
  void all_reduce(Nanos time, Rank late_rank = 0, Nanos lateness = 0) {
    std::vector<Nanos> entered(run.size());
    for (Nanos& enter : entered) enter = time + jitter();
    entered[late_rank] += lateness;
    std::vector<Nanos> ready = entered;
    for (int distance = 1; distance < run.size(); distance *= 2) {
      const std::vector<Nanos> sent = ready;
      for (Rank rank = 0; rank < run.size(); ++rank) {
        ready[rank] = std::max(sent[rank], sent[rank ^ distance] + latency());
      }
    }
    for (Rank rank = 0; rank < run.size(); ++rank) {
      run[rank].collective("MPI_Allreduce", entered[rank], ready[rank]);
    }
  }

  /// Gives each rank a mark at known times, and returns the worst error and the widest bound.
  std::pair<Nanos, Nanos> check(Nanos end) {
    const std::vector<Nanos> marked = mark(end);
    timeline = run.timeline(end);
    const auto& ranks = timeline.rows<Process>();
    std::vector<std::vector<Nanos>> found(run.size());
    for (const auto& range : timeline.rows<timeline::Range>()) {
      found[range.rank].push_back(range.start);
    }
    Nanos worst = 0;
    Nanos widest = 0;
    for (const Process& rank : ranks) {
      Nanos error =
          std::abs(rank.clock_offset - (run[rank.rank].monotonic(0) - run[0].monotonic(0)));
      for (std::size_t index = 0; index < marked.size(); ++index) {
        error = std::max(error, std::abs(found[rank.rank].at(index) - found[0].at(index)));
      }
      EXPECT_LE(error, rank.clock_error) << "rank " << rank.rank;
      worst = std::max(worst, error);
      widest = std::max(widest, rank.clock_error);
    }
    EXPECT_EQ(timeline.info.violations_after_alignment, 0);
    return {worst, widest};
  }

  SyntheticRun run;
  Timeline timeline;

 private:
  std::vector<Nanos> mark(Nanos end) {
    std::vector<Nanos> times;
    for (Nanos time = 0; time <= end; time += end / 997) {
      times.push_back(time);
      for (Rank rank = 0; rank < run.size(); ++rank) {
        run[rank].add(
            record::RangeBegin{.time = run[rank].at(time), .kind = record::RangeKind::mark});
      }
    }
    return times;
  }

  std::mt19937 random_;
};

class WanderingClocks : public testing::TestWithParam<Wander> {};

TEST_P(WanderingClocks, AreRecoveredWithinTwoMicrosecondsAndTheirBound) {
  constexpr Nanos end = 5 * second;
  Nanos worst_error = 0;
  Nanos widest_bound = 0;
  for (unsigned seed = 1; seed <= 5; ++seed) {
    SCOPED_TRACE(seed);
    Cluster cluster(8, GetParam(), seed);
    cluster.probe(-500 * us);
    for (Nanos time = ms; time < end; time += 2 * ms) {
      cluster.halo_exchange(time);
      cluster.all_reduce(time + 100 * us);
    }
    cluster.probe(end + 10 * us);
    const auto [error, bound] = cluster.check(end);
    worst_error = std::max(worst_error, error);
    widest_bound = std::max(widest_bound, bound);
    EXPECT_GT(cluster.timeline.info.violations_before_alignment, 0);
  }
  EXPECT_LE(worst_error, 2 * us);
  EXPECT_LE(widest_bound, 10 * us);
  std::printf("worst error %ld ns, widest bound %ld ns\n", worst_error, widest_bound);
}

INSTANTIATE_TEST_SUITE_P(Drifts, WanderingClocks,
                         testing::Values(Wander::none, Wander::waves, Wander::random_walk,
                                         Wander::jumps));

TEST(Clocks, MessagesAloneAlignARunWithoutProbes) {
  Cluster cluster(4, Wander::waves, 7);
  for (Nanos time = ms; time < 3 * second; time += 2 * ms) cluster.halo_exchange(time);
  const auto [error, bound] = cluster.check(3 * second);
  EXPECT_LE(error, 2 * us);
  EXPECT_LE(bound, 10 * us);
}

TEST(Clocks, TheBoundCoversTicksThatWanderAgainstTheirOwnClock) {
  Cluster cluster(4, Wander::waves, 9, Wander::waves);
  for (Nanos time = ms; time < 3 * second; time += 2 * ms) cluster.halo_exchange(time);
  EXPECT_LE(cluster.check(3 * second).first, 2 * us);
}

TEST(Clocks, ARankThatIsAlwaysLateDoesNotDragItsClockAlong) {
  Cluster cluster(4, Wander::none, 3);
  cluster.probe(-500 * us);
  for (Nanos time = 0; time < 5 * second; time += 100 * ms) cluster.all_reduce(time, 2, 80 * ms);
  cluster.probe(5 * second + 10 * us);
  const auto [error, bound] = cluster.check(5 * second);
  EXPECT_LE(error, 500);
  EXPECT_LE(bound, 10 * us);
}

TEST(Clocks, TheBoundWidensWhereAKilledRunFallsSilent) {
  Cluster cluster(2, Wander::waves, 5);
  cluster.probe(-500 * us);
  for (Nanos time = 0; time < second; time += ms) cluster.halo_exchange(time);
  EXPECT_GT(cluster.check(3 * second).second, 100 * us);
}

TEST(Clocks, SteadyDriftIsReported) {
  Cluster cluster(2, Wander::none, 11);
  cluster.probe(-500 * us);
  cluster.probe(10 * second + 10 * us);
  cluster.check(10 * second);
  const auto elapsed = [&](Rank rank) {
    return static_cast<double>(cluster.run[rank].monotonic(10 * second) -
                               cluster.run[rank].monotonic(0));
  };
  EXPECT_NEAR(static_cast<double>(cluster.timeline.rows<Process>()[1].clock_drift_ppb),
              1e9 * (elapsed(1) / elapsed(0) - 1), 50);
}

TEST(Clocks, AWallClockThatIsSteppedMidRunChangesNoTime) {
  const auto calls_with_step = [](Nanos step) {
    SyntheticRun run(2);
    run[1].recording.info.clock_id = "another";
    run[1].wall_clock_error = 120 * second;
    for (Nanos time = ms; time < second; time += 100 * ms) {
      for (const Rank rank : {0, 1}) run[rank].collective("MPI_Barrier", time, time + us);
    }
    assembly::Run recorded = run.finish(second);
    auto& anchors = recorded.recordings[1].rows<record::Anchor>();
    for (auto& anchor : std::span(anchors).subspan(anchors.size() / 2)) anchor.realtime += step;
    return assembly::assemble(recorded).rows<timeline::MpiCall>();
  };
  EXPECT_TRUE(calls_with_step(-5 * second) == calls_with_step(0));
}

TEST(Clocks, ANodeWhoseDateIsDecadesOffStaysWithinTheTimelinesLimits) {
  SyntheticRun run(2);
  run[1].recording.info.clock_id = "other";
  run[1].wall_clock_error = second * 3600 * 24 * 365 * 30;
  EXPECT_NEAR(run.timeline(second).rows<timeline::Process>()[1].init_end, second * 3600 * 24 * 400,
              2.0 * second);
}

TEST(Clocks, OneWayTrafficGivesNoBoundButNoBackwardsMessage) {
  Cluster cluster(2, Wander::none, 2);
  cluster.run[0].wall_clock_error = 30 * ms;
  cluster.run[1].wall_clock_error = 0;
  for (Nanos time = 0; time < second; time += 10 * ms) cluster.message(0, 1, time);
  const tables::Report report = cluster.run.report(second);
  EXPECT_FALSE(report.table("ranks").at(1, "clock_error_ns").is_available());
  EXPECT_FALSE(report.table("ranks").at(1, "clock_offset_ns").is_available());
  EXPECT_EQ(integer(report, "run", 0, "violations_before_alignment"), 100);
  EXPECT_EQ(integer(report, "messages", 0, "backwards"), 0);
}

TEST(TautPath, KeepsToEveryBoundOfRandomCorridors) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform(0, 1);
  for (int round = 0; round < 200; ++round) {
    clocks::Corridor corridor;
    for (int index = 0; index < 60; ++index) {
      (random() % 2 == 0 ? corridor.ceiling : corridor.floor)
          .push_back({100 * uniform(random), 10 * uniform(random)});
    }
    corridor.sort();
    const auto path = taut_path(corridor, 0.5, {-1, 5}, {101, 5});
    for (const auto& bound : corridor.ceiling) {
      ASSERT_LE(offset_on(path, bound.time), bound.offset - 0.5 + 1e-6);
    }
    for (const auto& bound : corridor.floor) {
      ASSERT_GE(offset_on(path, bound.time), bound.offset + 0.5 - 1e-6);
    }
  }
}

}  // namespace
}  // namespace tcmpi::test
