#include <gtest/gtest.h>

#include <random>

#include "audit/audit.hpp"
#include "nccl_run.hpp"

namespace tcmpi::test {
namespace {

using timeline::CollectiveState;

std::vector<CollectiveState> states_of(const timeline::Timeline& timeline) {
  std::vector<CollectiveState> states;
  for (const auto& operation : timeline.rows<timeline::NcclOperation>()) {
    states.push_back(operation.state);
  }
  return states;
}

TEST(Nccl, BandwidthLeavesOutTheWaitForALateRank) {
  NcclRun run(4);
  for (Rank rank = 0; rank < 4; ++rank) run.all_reduce(rank, rank == 2 ? 51 * ms : ms, 52 * ms);
  const tables::Report report = run.report(100 * ms);
  EXPECT_EQ(integer(report, "nccl", 0, "calls"), 4);
  EXPECT_EQ(integer(report, "nccl", 0, "bytes"), 4 * megabyte);
  EXPECT_DOUBLE_EQ(share(report, "nccl", 0, "algorithm_bytes_per_s"), 1e9);
  EXPECT_DOUBLE_EQ(share(report, "nccl", 0, "bus_bytes_per_s"), 1.5e9);
  ASSERT_EQ(report.table("nccl_waits").rows.size(), 3);
  EXPECT_EQ(integer(report, "nccl_waits", 0, "caused_by"), 2);
  EXPECT_EQ(integer(report, "nccl_waits", 0, "total_ns"), 50 * ms);
  EXPECT_EQ(report.table("findings").get<std::string>(0, "id"), "late_rank");
  EXPECT_EQ(report.table("findings").get<tables::RankList>(0, "ranks"), tables::RankList{2});
  EXPECT_EQ(integer(report, "findings", 0, "gain_ns"), 50 * ms);
}

TEST(Nccl, EachFunctionHasItsOwnBufferAndBusFactor) {
  const std::map<NcclFunction, std::pair<std::int64_t, double>> expected{
      {NcclFunction::all_gather, {4, 0.75}}, {NcclFunction::reduce_scatter, {4, 0.75}},
      {NcclFunction::all_to_all, {4, 0.75}}, {NcclFunction::gather, {4, 0.75}},
      {NcclFunction::scatter, {4, 0.75}},    {NcclFunction::broadcast, {1, 1}},
      {NcclFunction::reduce, {1, 1}}};
  for (const auto& [function, truth] : expected) {
    NcclRun run(4);
    for (Rank rank = 0; rank < 4; ++rank) {
      run.call(rank, function, megabyte, pattern_of(function) == record::Pattern::barrier ? -1 : 1);
      run.launch(rank, ms, 2 * ms);
    }
    const tables::Report report = run.report(10 * ms);
    EXPECT_EQ(integer(report, "nccl", 0, "bytes"), 4 * truth.first * megabyte);
    EXPECT_DOUBLE_EQ(share(report, "nccl", 0, "bus_bytes_per_s"),
                     1e9 * static_cast<double>(truth.first) * truth.second);
  }
}

TEST(Nccl, RanksThatTakeTurnsAtBeingLateAreNotBlamed) {
  NcclRun run(2);
  for (int round = 0; round < 4; ++round) {
    const Nanos start = ms + 20 * ms * round;
    for (Rank rank = 0; rank < 2; ++rank) {
      run.all_reduce(rank, start + (rank == round % 2 ? 10 * ms : 0), start + 11 * ms);
    }
  }
  const tables::Report report = run.report(100 * ms);
  EXPECT_TRUE(report.table("findings").rows.empty());
  EXPECT_EQ(integer(report, "nccl_waits", 1, "total_ns"), 20 * ms);
}

TEST(Nccl, AKernelWithTwoOperationsIsCountedOnce) {
  NcclRun run(2);
  for (Rank rank = 0; rank < 2; ++rank) {
    run.call(rank, NcclFunction::all_reduce, megabyte);
    run.call(rank, NcclFunction::all_reduce, 3 * megabyte);
    run.launch(rank, ms + 5 * ms * rank, 8 * ms);
  }
  const tables::Report report = run.report(10 * ms);
  EXPECT_EQ(integer(report, "nccl", 0, "total_ns"), 9 * ms);
  EXPECT_EQ(integer(report, "nccl_waits", 0, "total_ns"), 5 * ms);
  EXPECT_DOUBLE_EQ(share(report, "nccl", 0, "algorithm_bytes_per_s"), 2e9);
}

TEST(Nccl, ASendThatEndsBeforeItsReceiveStartsWaitsForNobody) {
  NcclRun run(2);
  run.call(0, NcclFunction::send, 8, 1);
  run.launch(0, ms, 2 * ms);
  run.call(1, NcclFunction::receive, 8, 0);
  run.launch(1, 50 * ms, 51 * ms);
  const tables::Report report = run.report(100 * ms);
  EXPECT_EQ(integer(report, "nccl", 0, "unmatched"), 0);
  EXPECT_TRUE(report.table("nccl_waits").rows.empty());
  EXPECT_TRUE(report.table("findings").rows.empty());
  // The data lay ready, so the receive's time says nothing of the link.
  EXPECT_FALSE(report.table("nccl").at(0, "bus_bytes_per_s").is_available());
}

TEST(Nccl, MembersThatDisagreeOrAreAbsentAreNotMatched) {
  NcclRun run(2);
  run.all_reduce(0, ms, 2 * ms, 100);
  run.all_reduce(1, ms, 2 * ms, 200);
  run.all_reduce(0, 3 * ms, 4 * ms);
  EXPECT_EQ(states_of(run.timeline(10 * ms)),
            (std::vector{CollectiveState::mismatched, CollectiveState::partial}));
  EXPECT_FALSE(run.report(10 * ms).table("nccl").at(0, "bus_bytes_per_s").is_available());
}

TEST(Nccl, AGroupsPlansFindTheirLaunchesFromAnyThread) {
  NcclRun run(1);
  const std::array calls{run.call(0, NcclFunction::all_reduce, 1),
                         run.call(0, NcclFunction::all_reduce, 2),
                         run.call(0, NcclFunction::all_reduce, 3)};
  run.launch(0, ms, 2 * ms, false);
  const std::uint64_t second_launch = run.launch(0, 3 * ms, 4 * ms, false);
  run.launch(0, 5 * ms, 6 * ms);
  run[0].add(record::NcclTask{.call = calls[0], .plan = second_launch});
  run[0].add(record::NcclTask{.call = calls[2], .plan = 1000});
  run[0].add(record::NcclTask{.call = calls[1], .plan = 1001});
  const timeline::Timeline timeline = run.timeline(10 * ms);
  std::vector<std::int64_t> by_start;
  for (const auto& part : timeline.rows<timeline::NcclPart>()) by_start.push_back(part.bytes);
  EXPECT_EQ(by_start, (std::vector<std::int64_t>{3, 1, 2}));
}

TEST(Nccl, ACapturedCallCountsOnceForEachReplay) {
  NcclRun run(2);
  for (Rank rank = 0; rank < 2; ++rank) run.capture(rank);
  EXPECT_TRUE(run.report(10 * ms).table("nccl").rows.empty());
  for (Rank rank = 0; rank < 2; ++rank) {
    for (const Nanos start : {ms, 3 * ms, 5 * ms}) run.replay(rank, start);
  }
  EXPECT_EQ(states_of(run.timeline(10 * ms)), std::vector(3, CollectiveState::matched));
  EXPECT_EQ(integer(run.report(10 * ms), "nccl", 0, "calls"), 6);
}

TEST(Nccl, ReplaysAreNotPairedAcrossADelayThatEachRankEndsByItself) {
  NcclRun run(2);
  for (Rank rank = 0; rank < 2; ++rank) {
    run.capture(rank);
    run[rank].add(record::HoldChange{run[rank].at(0), record::Hold::delay, 1});
    run[rank].add(record::HoldChange{run[rank].at(ms + 2 * ms * rank), record::Hold::delay, 0});
    run.replay(rank, 2 * ms + 2 * ms * rank);
  }
  EXPECT_EQ(states_of(run.timeline(10 * ms)), std::vector(2, CollectiveState::partly_recorded));
}

TEST(Nccl, ReplaysThatAreNotPairedStillCountOnce) {
  for (const bool sends : {true, false}) {
    NcclRun run(2);
    for (Rank rank = 0; rank < 2; ++rank) {
      const NcclFunction half = rank == 0 ? NcclFunction::send : NcclFunction::receive;
      run.capture(rank, sends ? half : NcclFunction::all_reduce,
                  sends ? 1 - rank : record::no_position);
      run[rank].add(record::HoldChange{run[rank].at(0), record::Hold::delay, 1});
      run[rank].add(record::HoldChange{run[rank].at(ms), record::Hold::delay, 0});
      for (const Nanos start : {2 * ms, 4 * ms, 6 * ms}) run.replay(rank, start);
    }
    const tables::Report audit = audit::audit(run.timeline(10 * ms), {}, {});
    EXPECT_EQ(integer(audit, sends ? "pairs" : "nccl_collectives", 0, "bytes"), 3 * megabyte);
    if (sends) {
      EXPECT_EQ(integer(run.report(10 * ms), "traffic", 0, "bytes"), 3 * megabyte);
    }
  }
}

TEST(Nccl, AnAllToAllLastsUntilTheLastMembersDataHasArrived) {
  NcclRun run(2);
  for (Rank rank = 0; rank < 2; ++rank) run.call(rank, NcclFunction::all_to_all, megabyte);
  run.launch(0, ms, 4 * ms);
  run.launch(1, 2 * ms, 2 * ms + 20 * us);
  const tables::Report audit = audit::audit(run.timeline(10 * ms), {}, {});
  EXPECT_NEAR(audit.table("nccl_collectives").get<double>(0, "algorithm_bytes_per_s"), 1e9, 1e5);
}

TEST(Nccl, KernelsWithoutAWordOfTheirCallsAreUnavailableNotNone) {
  SyntheticRun run(1);
  run[0].use_gpu("GPU-0");
  run[0].kernel("ncclDevKernel_Any", ms, 2 * ms);
  const tables::Report report = run.report(10 * ms);
  EXPECT_FALSE(report.table("nccl").measured);
  EXPECT_NE(report.table("nccl").why_empty.find("neither its plugin nor NVTX"), std::string::npos);
}

TEST(Nccl, CollectivesAloneAlignDriftingClocksWithinTheirBound) {
  constexpr int ranks = 4;
  constexpr Nanos end = 400 * ms;
  std::mt19937 random(7);
  NcclRun run(ranks);
  for (Rank rank = 1; rank < ranks; ++rank) {
    run[rank].recording.info.clock_id = "node-" + std::to_string(rank);
    run[rank].monotonic = [=](Nanos time) {
      return 100 * second * rank + time + time * rank / 50'000;
    };
    run[rank].wall_clock_error = 3 * ms * rank;
  }
  for (Nanos start = ms; start < end - ms; start += ms) {
    for (Rank rank = 0; rank < ranks; ++rank) {
      run.all_reduce(rank, start + static_cast<Nanos>(random() % 100) * us, start + 110 * us);
    }
  }
  assembly::Run recorded = run.finish(end);
  for (Recording& recording : recorded.recordings) {
    recording.info.mpi_thread = 0;
    recording.rows<record::MpiCall>().clear();
    recording.rows<record::MpiCommunicator>().clear();
    recording.rows<record::SourceChange>().pop_back();
  }
  const timeline::Timeline timeline = assembly::assemble(recorded);
  std::map<timeline::RowId, Nanos> first_ends;
  for (const auto& part : timeline.rows<timeline::NcclPart>()) {
    if (part.rank == 0) first_ends[part.operation] = end_of(part);
  }
  for (const auto& part : timeline.rows<timeline::NcclPart>()) {
    const Nanos bound = timeline.rows<timeline::Process>()[part.rank].clock_error;
    ASSERT_LE(std::abs(end_of(part) - first_ends[part.operation]), bound);
    ASSERT_LT(bound, 100 * us);
  }
}

}  // namespace
}  // namespace tcmpi::test
