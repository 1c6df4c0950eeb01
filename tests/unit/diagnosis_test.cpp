// The critical path, the iterations and the replay.
#include <gtest/gtest.h>

#include "base/error.hpp"
#include "synthetic_run.hpp"

namespace tcmpi::test {
namespace {

using Work = std::function<Nanos(Rank rank, int step)>;

/// Each step is work and a barrier of 1 ms, in a range with the step's number unless it has no
/// name.
timeline::Timeline loop(int ranks, int steps, const Work& work, const std::string& name = "") {
  SyntheticRun run(ranks);
  Nanos now = 0;
  for (int step = 0; step < steps; ++step) {
    Nanos longest = 0;
    for (Rank rank = 0; rank < ranks; ++rank) longest = std::max(longest, work(rank, step));
    for (Rank rank = 0; rank < ranks; ++rank) {
      run[rank].recording.info.host = "node" + std::to_string(rank / 2);
      if (!name.empty()) run[rank].range(name + std::to_string(step), now, now + longest + ms);
      run[rank].collective("MPI_Barrier", now + work(rank, step), now + longest + ms);
    }
    now += longest + ms;
  }
  return run.timeline(now);
}

Nanos rank_two_is_slow(Rank rank, int /*step*/) { return (rank == 2 ? 29 : 9) * ms; }
Nanos the_slow_rank_moves(Rank rank, int step) { return (rank == step % 4 ? 29 : 9) * ms; }

TEST(CriticalPath, MovesWithTheSlowRank) {
  const auto report = analyses::analyse(loop(4, 8, the_slow_rank_moves));
  for (std::size_t rank = 0; rank < 4; ++rank) {
    EXPECT_NEAR(integer(report, "ranks", rank, "critical_path_ns"), 60 * ms, ms);
  }
  EXPECT_EQ(integer(report, "critical_path", 0, "total_ns"), 8 * 29 * ms);
  EXPECT_EQ(integer(report, "critical_path", 0, "imbalance_ns"), 8 * 15 * ms);
  EXPECT_DOUBLE_EQ(share(report, "efficiency", 0, "load_balance"), 1);
  EXPECT_DOUBLE_EQ(share(report, "efficiency", 0, "serialisation"), 14.0 / 29);
  EXPECT_DOUBLE_EQ(share(report, "efficiency", 0, "transfer"), 29.0 / 30);
}

TEST(Iterations, NumberedRangesFoldIntoOne) {
  const auto report = analyses::analyse(loop(4, 250, rank_two_is_slow, "Batch "));
  EXPECT_EQ(text(report, "iterations", 0, "name"), "Batch #");
  EXPECT_EQ(integer(report, "iterations", 0, "count"), 250);
  EXPECT_EQ(integer(report, "iterations", 0, "median_ns"), 30 * ms);
  EXPECT_EQ(report.table("imbalance_series").rows.size(), 84);
  EXPECT_EQ(integer(report, "imbalance_series", 83, "first_iteration"), 249);
  EXPECT_EQ(integer(report, "imbalance_series", 83, "last_iteration"), 249);
}

TEST(Iterations, TheBatchIsChosenOverItsEpochAndOverItsParts) {
  SyntheticRun run(1);
  for (Nanos epoch = 0; epoch < 3; ++epoch) {
    run[0].range("epoch", epoch * 100 * ms, (epoch + 1) * 100 * ms);
    for (Nanos start = epoch * 100 * ms; start < (epoch + 1) * 100 * ms; start += 10 * ms) {
      run[0].range("batch", start, start + 9'900 * us);
      for (const Nanos half : {start, start + 5 * ms})
        run[0].range("layer", half, half + 4'800 * us);
    }
  }
  EXPECT_EQ(text(run.report(300 * ms), "iterations", 0, "name"), "batch");
}

TEST(Iterations, AreFoundInCommunicationThatRepeatsACall) {
  SyntheticRun run(2);
  for (Rank rank = 0; rank < 2; ++rank) {
    for (Nanos start = ms; start < 200 * ms; start += 10 * ms) {
      run[rank].collective("MPI_Allreduce", start, start + us);
      run[rank].send(1 - rank, start + ms, start + ms + us);
      run[rank].receive(1 - rank, start + 2 * ms, start + 2 * ms + us);
      run[rank].collective("MPI_Allreduce", start + 3 * ms, start + 3 * ms + us);
    }
  }
  const auto report = run.report(200 * ms);
  EXPECT_EQ(text(report, "iterations", 0, "source"), "communication");
  EXPECT_EQ(integer(report, "iterations", 0, "count"), 20);
  EXPECT_EQ(integer(report, "iterations", 0, "median_ns"), 10 * ms);
}

TEST(Imbalance, TellsARankThatIsAlwaysSlowFromOneThatMoves) {
  const auto steady = analyses::analyse(loop(4, 8, rank_two_is_slow));
  EXPECT_EQ(text(steady, "imbalance", 0, "pattern"), "steady");
  EXPECT_EQ(steady.table("imbalance").get<tables::RankList>(0, "ranks"), tables::RankList{2});
  const auto moving = analyses::analyse(loop(4, 8, the_slow_rank_moves));
  EXPECT_EQ(text(moving, "imbalance", 0, "pattern"), "moving");
  for (std::size_t step = 0; step < 8; ++step) {
    EXPECT_EQ(integer(moving, "imbalance_series", step, "slowest_rank"), step % 4);
    EXPECT_DOUBLE_EQ(share(moving, "imbalance_series", step, "load_balance"), 14.0 / 29);
  }
  EXPECT_NEAR(integer(moving, "findings", 0, "gain_ns"), 8 * 15 * ms, us);
}

TEST(Imbalance, OneBadIterationIsNeitherSteadyNorMoving) {
  const auto report = analyses::analyse(
      loop(4, 20, [](Rank rank, int step) { return (rank == 1 && step == 7 ? 110 : 10) * ms; }));
  EXPECT_EQ(text(report, "imbalance", 0, "pattern"), "occasional");
  EXPECT_NE(report.table("findings").get<tables::TextList>(0, "evidence").back().find("number 7"),
            std::string::npos);
}

TEST(Imbalance, TwoRanksCanEachBeSlowInAPhaseOfTheirOwn) {
  SyntheticRun run(4);
  for (Rank rank = 0; rank < 4; ++rank) {
    for (Nanos start = 0; start < 600 * ms; start += 60 * ms) {
      run[rank].range("step", start, start + 60 * ms);
      run[rank].collective("MPI_Barrier", start + (rank == 0 ? 30 : 10) * ms, start + 30 * ms);
      run[rank].collective("MPI_Allreduce", start + (rank == 3 ? 60 : 40) * ms - us,
                           start + 60 * ms - us);
    }
  }
  const auto report = run.report(600 * ms);
  EXPECT_EQ(text(report, "imbalance", 0, "pattern"), "steady");
  EXPECT_EQ(report.table("findings").get<tables::RankList>(0, "ranks"), (tables::RankList{0, 3}));
  EXPECT_NEAR(integer(report, "findings", 0, "gain_ns"), 300 * ms, ms);
}

TEST(Imbalance, AnIdleThreadIsNoLoad) {
  SyntheticRun run(2);
  for (Nanos start = 0; start < 200 * ms; start += 10 * ms) {
    for (const Rank rank : {0, 1})
      run[rank].collective("MPI_Barrier", start + 9 * ms, start + 10 * ms);
    run[0].range("log", start + 8 * ms, start + 8 * ms + us);
    run[0].recording.rows<record::RangeBegin>().back().thread = 7;
  }
  const auto report = run.report(200 * ms);
  EXPECT_EQ(text(report, "imbalance", 0, "pattern"), "even");
  EXPECT_EQ(integer(report, "what_if", 0, "gain_ns"), 0);
}

TEST(Imbalance, ANodeIsSlowerWhereAllItsRanksAre) {
  const auto report =
      analyses::analyse(loop(6, 8, [](Rank rank, int) { return (rank / 2 == 1 ? 15 : 10) * ms; }));
  EXPECT_EQ(text(report, "imbalance", 0, "cause"), "slower_node");
  EXPECT_FALSE(analyses::analyse(loop(6, 8, rank_two_is_slow))
                   .table("imbalance")
                   .at(0, "cause")
                   .is_available());
}

/// Rank 1's two kernels take so many times as long, and the first has so many times the blocks.
std::string cause_on_gpu(int first, int second, std::uint32_t blocks) {
  SyntheticRun run(3);
  for (Rank rank = 0; rank < 3; ++rank) {
    SyntheticRank& own = run[rank];
    own.use_gpu("GPU-" + std::to_string(rank));
    for (Nanos start = ms; start < 100 * ms; start += 20 * ms) {
      const Nanos middle = start + (rank == 1 ? first : 1) * 4 * ms;
      const Nanos end = middle + (rank == 1 ? second : 1) * 4 * ms;
      own.kernel("first", start, middle);
      own.kernel("second", middle, end, 1, own.cuda_call("cudaLaunchKernel", start, start + us));
      own.synchronise(start + us, end);
      own.collective("MPI_Barrier", end, start + 17 * ms);
    }
    for (record::Kernel& kernel : own.recording.rows<record::Kernel>()) {
      kernel.grid_x = rank == 1 && kernel.name == own.string("first") ? 1000 * blocks : 1000;
      kernel.grid_y = kernel.grid_z = kernel.block_x = kernel.block_y = kernel.block_z = 1;
    }
  }
  return text(run.report(100 * ms), "imbalance", 0, "cause");
}

TEST(Imbalance, TellsMoreWorkFromASlowerGpu) {
  EXPECT_EQ(cause_on_gpu(2, 2, 1), "slower_gpu");
  EXPECT_EQ(cause_on_gpu(3, 1, 3), "more_work");
  EXPECT_EQ(cause_on_gpu(3, 1, 1), "more_work");
}

TEST(WhatIf, PredictsAnEvenLoadAnInstantNetworkAndAFasterRange) {
  const timeline::Timeline run = loop(4, 8, rank_two_is_slow, "step ");
  EXPECT_NEAR(predicted(run, "balanced"), 8 * 15 * ms, us);
  EXPECT_EQ(predicted(run, "instant-network"), 8 * 29 * ms);
  EXPECT_EQ(predicted(run, "call:MPI_Barrier=inf"), 8 * 29 * ms);
  EXPECT_EQ(predicted(run, "range:step #=2"), 8 * 15 * ms);
  EXPECT_EQ(predicted(run, "range:step 3=0.5"), 9 * 30 * ms);
  const auto both = analyses::analyse(
      run, {}, {analyses::parse_what_if("balanced"), analyses::parse_what_if("instant-network")});
  EXPECT_NEAR(integer(both, "what_if", 2, "predicted_ns"), 8 * 14 * ms, us);
}

TEST(WhatIf, BalancesRanksWhoseWorkLiesBetweenDifferentCalls) {
  SyntheticRun run(2);
  for (Nanos start = 0; start < 300 * ms; start += 30 * ms) {
    run[0].send(1, start + 30 * ms - us, start + 30 * ms - us);
    run[1].send(0, start + us, start + us);
    run[1].receive(0, start + 10 * ms, start + 30 * ms);
    run[0].receive(1, start + 30 * ms - us, start + 30 * ms);
  }
  EXPECT_NEAR(predicted(run.timeline(300 * ms), "balanced"), 200 * ms, ms);
}

TEST(WhatIf, FollowsTheThreadThatDoesAllTheCommunication) {
  SyntheticRun run(2);
  for (Rank rank = 0; rank < 2; ++rank) {
    for (Nanos start = 0; start < 300 * ms; start += 30 * ms) {
      run[rank].collective("MPI_Barrier", start + (10 + 20 * rank) * ms - us, start + 30 * ms - us);
      run[rank].recording.rows<record::MpiCall>().back().thread = 7;
    }
  }
  EXPECT_NEAR(predicted(run.timeline(300 * ms), "balanced"), 200 * ms, ms);
}

TEST(WhatIf, KernelsThatOverlapOnAStreamKeepTheirOrder) {
  SyntheticRun run(1);
  run[0].use_gpu("GPU");
  for (Nanos at = 0; at < 100; ++at) {
    run[0].kernel("relax", at * ms, (at + 1) * ms + (at < 99 ? 20 * us : 0), 1,
                  run[0].cuda_call("cudaLaunchKernel", at * us, at * us));
  }
  run[0].synchronise(100 * us, 100 * ms);
  EXPECT_NEAR(predicted(run.timeline(100 * ms), "kernel:relax=2"), 50 * ms, 100 * us);
}

TEST(WhatIf, AnUploadThatStartsAfterItsCallHasWaitedForTheKernelBefore) {
  SyntheticRun run(1);
  SyntheticRank& rank = run[0];
  rank.use_gpu("GPU");
  rank.kernel("relax", ms, 81 * ms, 2);
  rank.copy(81 * ms + 20 * us, 81 * ms + 25 * us);
  rank.recording.rows<record::Copy>().back().correlation =
      rank.cuda_call("cudaMemcpy", 2 * ms, 81 * ms);
  EXPECT_EQ(predicted(run.timeline(100 * ms), "kernel:relax=2"), 60 * ms);
}

TEST(WhatIf, AThreadThatPrefetchesDoesNotHoldUpTheMainOne) {
  SyntheticRun run(1);
  run[0].use_gpu("GPU");
  run[0].range("prepare", 0, 80 * ms);
  run[0].copy(79 * ms, 80 * ms);
  run[0].recording.rows<record::CudaCall>().back().thread = 7;
  EXPECT_EQ(predicted(run.timeline(100 * ms), "range:prepare=2"), 60 * ms);
}

TEST(WhatIf, AKernelBesideThePathGainsNothingAndOneOnItOnlyUntilAnotherTakesOver) {
  SyntheticRun run(1);
  run[0].use_gpu("GPU");
  run[0].kernel("void big<int>(int*)", ms, 81 * ms, 1);
  run[0].kernel("small", 2 * ms, 51 * ms, 2);
  run[0].synchronise(3 * ms, 51 * ms, 2);
  run[0].synchronise(51 * ms, 81 * ms, 1);
  const timeline::Timeline timeline = run.timeline(81 * ms);
  EXPECT_EQ(predicted(timeline, "kernel:small=10"), 81 * ms);
  EXPECT_EQ(predicted(timeline, "kernel:big<int>=1.25"), 65 * ms);
  EXPECT_EQ(predicted(timeline, "kernel:*big*=10"), 51 * ms);
}

TEST(WhatIf, AHostThatSpinsOnQueriesWaitsForItsKernel) {
  SyntheticRun run(1);
  run[0].use_gpu("GPU");
  run[0].kernel("relax", ms, 11 * ms);
  for (Nanos time = ms; time < 11 * ms; time += 60 * us) {
    run[0].cuda_call("cudaStreamQuery", time, time + us);
    run[0].recording.rows<record::CudaCall>().back().result = 600;
  }
  run[0].cuda_call("cudaStreamQuery", 11 * ms, 11 * ms);
  EXPECT_EQ(predicted(run.timeline(12 * ms), "kernel:relax=2"), 7 * ms);
}

TEST(WhatIf, ALaunchIntoAFullQueueWaitsForTheGpu) {
  constexpr Nanos each = 100 * us;
  constexpr Nanos launches = 5000;
  constexpr Nanos room = 1000;
  SyntheticRun run(1);
  run[0].use_gpu("GPU");
  Nanos now = 0;
  for (Nanos at = 0; at < launches; ++at) {
    const Nanos returns = std::max(now + us, (at - room) * each + us);
    run[0].kernel("relax", at * each, (at + 1) * each, 1,
                  run[0].cuda_call("cudaLaunchKernel", now, returns));
    now = returns;
  }
  run[0].synchronise(now, launches * each);
  EXPECT_NEAR(predicted(run.timeline(launches * each), "kernel:relax=4"), 125 * ms, ms);
}

TEST(WhatIf, AThreadThatLaunchesForTheMainOneIsNoWorkWhileItIdles) {
  SyntheticRun run(1);
  run[0].use_gpu("GPU");
  for (Nanos start = 0; start < 100 * ms; start += 10 * ms) {
    const auto launch = run[0].cuda_call("cudaLaunchKernel", start + ms, start + ms);
    run[0].recording.rows<record::CudaCall>().back().thread = 7;
    run[0].kernel("backward", start + ms, start + 10 * ms, 1, launch);
    run[0].synchronise(start + 2 * ms, start + 10 * ms);
  }
  EXPECT_EQ(predicted(run.timeline(100 * ms), "kernel:backward=3"), 40 * ms);
}

TEST(WhatIf, BadWordsAndUnknownNamesAreRefused) {
  for (const char* words :
       {"", "faster", "kernel", "kernel:a", "kernel:=2", "kernel:a=", "kernel:a=0", "kernel:a=-2",
        "kernel:a=nan", "kernel:a=2y", "stream:a=2", "balanced=2", "kernel=2"}) {
    EXPECT_THROW(analyses::parse_what_if(words), Error) << words;
  }
  EXPECT_EQ(analyses::parse_what_if("kernel:a::b<x=1>=2x").name, "a::b<x=1>");
  for (const char* words : {"kernel:relax=2", "range:load=2", "copy:*=2", "call:MPI_Send=2"}) {
    EXPECT_THROW(predicted(loop(4, 3, rank_two_is_slow, "step"), words), Error) << words;
  }
}

}  // namespace
}  // namespace tcmpi::test
