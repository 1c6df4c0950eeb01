#include <gtest/gtest.h>

#include <bitset>
#include <random>

#include "files/merge_run.hpp"
#include "store/rank_file.hpp"
#include "store/run_files.hpp"
#include "synthetic_run.hpp"

namespace tcmpi::test {
namespace {

TEST(EightGpus, ThePlantedImbalanceComesOutOfTheFiles) {
  SyntheticRun run(8);
  for (Rank rank = 0; rank < 8; ++rank) {
    SyntheticRank& node = run[rank];
    node.recording.info.clock_id = std::to_string(rank / 2);
    node.monotonic = [=](Nanos time) {
      return time + time / 20'000 * (rank / 2) + rank / 2 * 7200 * second;
    };
    node.use_gpu("GPU-" + std::to_string(rank));  // and each calls its own device 0
    const Nanos compute = rank == 6 ? 16 * ms : (8 * ms + rank * 100 * us);
    for (Nanos step = 0; step < second; step += 20 * ms) {
      node.kernel("_Z5relaxPd", step + ms, step + ms + compute);
      node.kernel("ncclDevKernel_AllReduce", step + ms + compute, step + 18 * ms);
      node.cuda_call("cudaDeviceSynchronize", step + 17 * ms, step + 18 * ms);
      node.collective("MPI_Allreduce", step + 19 * ms, step + 19 * ms + 5 * us);
    }
  }
  const TemporaryDirectory directory;
  for (const Recording& recording : run.finish(second).recordings) {
    store::write_rank_file(
        store::rank_file_path(directory.path, static_cast<Rank>(recording.info.rank)), recording);
  }
  files::merge_run(directory.path);
  const auto report = analyses::analyse(files::open_run(directory.path / store::timeline_name));

  EXPECT_EQ(report.table("devices").rows.size(), 8);
  EXPECT_EQ(report.table("efficiency").get<std::string>(0, "basis"), "gpu");
  EXPECT_NEAR(share(report, "efficiency", 0, "load_balance"), (7 * 8 + 2.2 + 16) / 8 / 16, 1e-4);
  EXPECT_NEAR(share(report, "efficiency", 0, "communication"), 16.0 / 17, 1e-4);
  EXPECT_NEAR(share(report, "efficiency", 0, "orchestration"), 17.0 / 20, 1e-4);
  EXPECT_EQ(report.table("findings").get<tables::RankList>(0, "ranks"), tables::RankList{6});
  EXPECT_EQ(report.table("kernels").get<std::string>(0, "name"), "relax(double*)");
  EXPECT_EQ(integer(report, "kernels", 0, "slowest_rank"), 6);
}

TEST(Devices, CoverageConcurrencyAndOverlapAreUnions) {
  SyntheticRun run(2);
  SyntheticRank& rank = run[0];
  rank.use_gpu("GPU-a");
  rank.kernel("a", 10 * ms, 40 * ms, 1);
  rank.kernel("b", 30 * ms, 50 * ms, 3);
  rank.copy(35 * ms, 55 * ms);
  rank.kernel("ncclDevKernel_SendRecv", 70 * ms, 80 * ms, 4);
  rank.wait(rank.post_receive(1, 0, 0), 1, 19 * ms, 20 * ms);
  run[1].send(0, 18 * ms, 19 * ms);
  const auto report = run.report(100 * ms);
  EXPECT_DOUBLE_EQ(share(report, "devices", 0, "kernel_coverage"), 0.5);
  EXPECT_DOUBLE_EQ(share(report, "devices", 0, "overlap_copies"), 0.75);
  EXPECT_DOUBLE_EQ(share(report, "devices", 0, "overlap_mpi"), 0.5);
  EXPECT_DOUBLE_EQ(share(report, "devices", 0, "overlap_nccl"), 0);
  EXPECT_DOUBLE_EQ(share(report, "devices", 0, "overlap"), 0.5);
  EXPECT_EQ(integer(report, "devices", 0, "exposed_ns"), 25 * ms);
  const std::vector<Nanos> expected{45 * ms, 35 * ms, 15 * ms, 5 * ms};
  for (std::size_t busy = 0; busy < expected.size(); ++busy) {
    EXPECT_EQ(integer(report, "stream_concurrency", busy, "total_ns"), expected[busy]);
  }
  EXPECT_FALSE(report.table("ranks").at(1, "kernel_ns").is_available());
}

TEST(Devices, AgreeWithCountingMomentsWhereRanksShareOneAndPause) {
  constexpr int length = 200;
  using Moments = std::bitset<length>;
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    const auto choose = [&] {
      const Nanos start = 1 + static_cast<Nanos>(random() % (length - 30));
      const Nanos count = 1 + static_cast<Nanos>(random() % 25);
      return std::tuple(start * ms, (start + count) * ms, ~Moments() >> (length - count) << start);
    };
    SyntheticRun run(2);
    const auto [pause_start, pause_end, paused] = choose();
    std::vector<Moments> streams;
    Moments kernels;
    Nanos exposed = 0;
    for (Rank rank = 0; rank < 2; ++rank) {
      SyntheticRank& own = run[rank];
      own.use_gpu("GPU-a");
      own.add(record::HoldChange{own.at(pause_start), record::Hold::range, 1});
      own.add(record::HoldChange{own.at(pause_end), record::Hold::range, 0});
      std::array<Moments, 3> busy{};
      for (std::uint32_t work = 0; work < 12; ++work) {
        const auto [start, end, moments] = choose();
        busy[work % 3] |= moments & ~paused;
        if (work % 3 == 2) own.copy(start, end, 3);
        if (work % 3 != 2) own.kernel("k", start, end, 1 + work % 3);
      }
      kernels |= busy[0] | busy[1];
      exposed += static_cast<Nanos>((busy[2] & ~busy[0] & ~busy[1]).count()) * ms;
      streams.insert(streams.end(), busy.begin(), busy.end());
    }
    std::vector<Nanos> concurrency;
    for (std::size_t moment = 0; moment < length; ++moment) {
      const std::size_t busy =
          std::ranges::count_if(streams, [&](const auto& one) { return one[moment]; });
      concurrency.resize(std::max(concurrency.size(), busy + 1));
      if (!paused[moment]) concurrency[busy] += ms;
    }
    const auto report = run.report(length * ms);
    EXPECT_EQ(integer(report, "devices", 0, "kernel_ns"), kernels.count() * ms) << seed;
    EXPECT_EQ(integer(report, "devices", 0, "exposed_ns"), exposed) << seed;
    ASSERT_EQ(report.table("stream_concurrency").rows.size(), concurrency.size()) << seed;
    for (std::size_t busy = 0; busy < concurrency.size(); ++busy) {
      EXPECT_EQ(integer(report, "stream_concurrency", busy, "total_ns"), concurrency[busy]) << seed;
    }
  }
}

TEST(Devices, AreJudgedByRankAndAsAWholeWhereRanksShareThem) {
  SyntheticRun run(2);
  for (const Rank rank : {0, 1}) run[rank].use_gpu("GPU-a");
  run[0].kernel("a", 0, 20 * ms);
  run[1].kernel("a", 20 * ms, 80 * ms);
  const auto report = run.report(100 * ms);
  EXPECT_DOUBLE_EQ(share(report, "efficiency.gpu", 0, "load_balance"), 40.0 / 60);
  EXPECT_DOUBLE_EQ(share(report, "efficiency.device", 0, "load_balance"), 1);
  EXPECT_DOUBLE_EQ(share(report, "efficiency.device", 0, "orchestration"), 0.8);
}

TEST(Devices, ThatARankOpenedAndLeftIdleCountAgainstTheBalance) {
  SyntheticRun run(2);
  run[0].use_gpu("GPU-a");
  run[1].use_gpu("GPU-b");
  run[1].add(record::Context{});
  run[0].kernel("a", 0, 80 * ms);
  const auto report = run.report(100 * ms);
  EXPECT_DOUBLE_EQ(share(report, "efficiency", 0, "load_balance"), 0.5);
  EXPECT_DOUBLE_EQ(share(report, "devices", 1, "kernel_coverage"), 0);
}

TEST(Devices, AreNotJudgedWhereRecordsAreMissing) {
  SyntheticRun run(3);
  for (const Rank rank : {0, 1, 2}) {
    run[rank].use_gpu("GPU-" + std::to_string(rank));
    run[rank].kernel("a", 0, 30 * ms);
  }
  run[2].add(
      record::Gap{.start = run[2].at(0), .lost = 9, .cause = record::GapCause::cupti_dropped});
  const auto report = run.report(100 * ms);
  EXPECT_FALSE(report.table("ranks").at(2, "kernel_ns").is_available());
  EXPECT_FALSE(report.table("ranks").at(2, "useful_ns").is_available());
  EXPECT_FALSE(report.table("devices").at(2, "kernel_coverage").is_available());
  EXPECT_TRUE(report.table("run").get<std::string>(0, "verdict").starts_with("Only 2 of 3 ranks"));
}

TEST(Overlap, IsUnavailableWhereMpiWentUnseen) {
  SyntheticRun run(1);
  run[0].use_gpu("GPU-a");
  run[0].kernel("a", 0, 30 * ms);
  run[0].copy(10 * ms, 20 * ms);
  run[0].add(record::SourceChange{.detail = run[0].string("another MPI"),
                                  .state = record::SourceState::unavailable});
  const auto report = run.report(100 * ms);
  EXPECT_DOUBLE_EQ(share(report, "devices", 0, "overlap_copies"), 1);
  EXPECT_FALSE(report.table("devices").at(0, "overlap").is_available());
  EXPECT_FALSE(report.table("devices").at(0, "exposed_ns").is_available());
}

TEST(GpuWork, ThatSeemsToPrecedeItsLaunchIsMovedWholeAndCounted) {
  SyntheticRun run(1);
  run[0].use_gpu("GPU-a");
  run[0].kernel("early", 900, 2000, 1, run[0].cuda_call("cudaLaunchKernel", 1000, 1100));
  run[0].kernel("behind", 2030, 3000, 1, run[0].cuda_call("cudaLaunchKernel", 1200, 1300));
  run[0].kernel("later", 50'000, 60'000);
  const auto timeline = run.timeline(ms);
  const auto& kernels = timeline.rows<timeline::Kernel>();
  EXPECT_EQ(kernels.at(0).start, timeline.rows<timeline::CudaCall>().at(kernels[0].call).start);
  EXPECT_EQ(kernels.at(0).duration, 1100);
  EXPECT_EQ(kernels.at(1).start, end_of(kernels[0]));
  EXPECT_EQ(kernels.at(2).shift, 0);
  EXPECT_EQ(integer(analyses::analyse(timeline), "run", 0, "shifted_gpu_events"), 2);
}

TEST(GpuTables, AreUnavailableNotEmptyWhereCuptiWas) {
  SyntheticRun run(1);
  run[0].add(record::SourceChange{.detail = run[0].string("no CUPTI here"),
                                  .source = record::Source::cuda,
                                  .state = record::SourceState::unavailable});
  const auto report = run.report(ms);
  EXPECT_FALSE(report.table("kernels").measured);
  EXPECT_EQ(report.table("kernels").why_empty, "no CUPTI here");
  EXPECT_FALSE(report.table("ranks").at(0, "useful_ns").is_available());
  EXPECT_FALSE(report.table("run").get<bool>(0, "complete"));
}

}  // namespace
}  // namespace tcmpi::test
