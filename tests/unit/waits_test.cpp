#include <gtest/gtest.h>

#include "nccl_run.hpp"

namespace tcmpi::test {
namespace {

using record::Pattern;
using Waits = std::vector<std::tuple<std::string, Rank, Rank, Nanos>>;

constexpr Nanos end = 100 * ms;

Waits waits_in(const tables::Report& report) {
  Waits waits;
  for (std::size_t row = 0; row < report.table("waits").rows.size(); ++row) {
    waits.emplace_back(text(report, "waits", row, "pattern"), integer(report, "waits", row, "rank"),
                       integer(report, "waits", row, "caused_by"),
                       integer(report, "waits", row, "total_ns"));
  }
  return waits;
}

TEST(LateSender, IsChargedToTheRankThatSlept) {
  SyntheticRun run(2);
  run[0].receive(1, 10 * ms, 42 * ms);
  run[1].send(0, 40 * ms, 41 * ms);
  const auto report = run.report(end);
  EXPECT_EQ(waits_in(report), (Waits{{"late_sender", 0, 1, 30 * ms}}));
  EXPECT_EQ(integer(report, "ranks", 0, "wait_ns"), 30 * ms);
  EXPECT_EQ(integer(report, "ranks", 1, "wait_ns"), 0);
}

TEST(LateSender, AWaitallTakesItsLargestWait) {
  SyntheticRun run(3);
  const auto first = run[0].post_receive(1, 0, ms);
  const auto second = run[0].post_receive(2, 0, 2 * ms);
  const record::CallId waitall = run[0].call("MPI_Waitall", 10 * ms, 51 * ms);
  run[0].add(record::MpiCompletion{first, waitall, 8, 1});
  run[0].add(record::MpiCompletion{second, waitall, 8, 2});
  run[1].send(0, 30 * ms, 31 * ms);
  run[2].send(0, 50 * ms, 51 * ms);
  EXPECT_EQ(waits_in(run.report(end)), (Waits{{"late_sender", 0, 2, 40 * ms}}));
}

TEST(LateSender, IsCutAtTheEdgesOfTheSelection) {
  SyntheticRun run(2);
  run[0].receive(1, 10 * ms, 81 * ms);
  run[1].send(0, 80 * ms, 81 * ms);
  // The timeline begins with MPI_Init, a millisecond before the builder's 0.
  const auto report = run.report(end, {21 * ms, 51 * ms, {}});
  EXPECT_EQ(waits_in(report), (Waits{{"late_sender", 0, 1, 30 * ms}}));
  EXPECT_EQ(text(report, "root_causes", 0, "kind"), "host");
  EXPECT_EQ(integer(report, "ranks", 1, "critical_path_ns"), 30 * ms);
}

TEST(LateReceiver, CountsOnlyWhileTheSendBlocks) {
  SyntheticRun run(2);
  run[0].send(1, 10 * ms, 31 * ms);
  run[1].receive(0, 30 * ms, 31 * ms);
  run[0].send(1, 40 * ms, 41 * ms);
  run[1].receive(0, 60 * ms, 61 * ms);
  EXPECT_EQ(waits_in(run.report(end)), (Waits{{"late_receiver", 0, 1, 20 * ms}}));
}

TEST(LateReceiver, AndALateRootAreSeenWhereTheSelectionEndsFirst) {
  SyntheticRun send(2);
  send[0].send(1, 40 * ms, 91 * ms);
  send[1].receive(0, 90 * ms, 91 * ms);
  EXPECT_EQ(waits_in(send.report(end, {{}, 61 * ms, {}})),
            (Waits{{"late_receiver", 0, 1, 20 * ms}}));
  SyntheticRun cast(3);
  for (const Rank rank : {0, 1, 2}) {
    cast[rank].collective("MPI_Bcast", std::array{40, 90, 95}[rank] * ms, 96 * ms,
                          Pattern::from_root, 1);
  }
  EXPECT_EQ(waits_in(cast.report(end, {{}, 61 * ms, {}})),
            (Waits{{"late_broadcast", 0, 1, 20 * ms}}));
}

TEST(Collectives, PollsForSomethingElseAreNoPartOfTheWait) {
  SyntheticRun run(2);
  SyntheticRank& late = run[1];
  late.add(record::MpiPoll{.start = late.at(ms),
                           .duration = late.at(80 * ms) - late.at(0),
                           .inside = late.at(40 * ms) - late.at(0),
                           .calls = 1000,
                           .function = late.string("MPI_Iprobe"),
                           .thread = SyntheticRank::main_thread});
  late.collective("MPI_Allreduce", 90 * ms, 91 * ms);
  run[0].collective("MPI_Allreduce", 20 * ms, 91 * ms);
  EXPECT_EQ(waits_in(run.report(end)), (Waits{{"collective", 0, 1, 70 * ms}}));
}

TEST(Collectives, ANeighbourhoodDoesNotWaitForWhoeverEntersDuringItsTransfer) {
  SyntheticRun run(4);
  for (Rank rank = 0; rank < 4; ++rank) {
    const Nanos start = (10 + rank / 2 * 30) * ms;
    run[rank].collective("MPI_Neighbor_alltoall", start, start + 40 * ms, Pattern::unordered);
  }
  EXPECT_EQ(waits_in(run.report(end)), Waits{});
}

TEST(Collectives, WaitsInThoseOnFilesAreUnavailable) {
  SyntheticRun run(2);
  run[0].call("MPI_File_write_all", 20 * ms, 99 * ms);
  run[1].call("MPI_File_write_all", 90 * ms, 99 * ms);
  EXPECT_FALSE(run.report(end).table("waits").measured);
}

TEST(Collectives, AllWaitForTheLastToEnter) {
  SyntheticRun run(3);
  for (Rank rank = 0; rank < 3; ++rank)
    run[rank].collective("MPI_Barrier", (1 + rank) * 10 * ms, 32 * ms);
  EXPECT_EQ(waits_in(run.report(end)),
            (Waits{{"collective", 0, 2, 20 * ms}, {"collective", 1, 2, 10 * ms}}));
}

TEST(Collectives, ABroadcastWaitsForItsRootAlone) {
  SyntheticRun run(3);
  run[0].collective("MPI_Bcast", 10 * ms, 31 * ms, Pattern::from_root, 1);
  run[1].collective("MPI_Bcast", 30 * ms, 31 * ms, Pattern::from_root, 1);
  run[2].collective("MPI_Bcast", 70 * ms, 71 * ms, Pattern::from_root, 1);
  EXPECT_EQ(waits_in(run.report(end)), (Waits{{"late_broadcast", 0, 1, 20 * ms}}));
}

TEST(Collectives, TheRootOfAReductionWaitsForTheFirstAndThenForTheLast) {
  SyntheticRun run(3);
  run[0].collective("MPI_Reduce", 10 * ms, 71 * ms, Pattern::to_root, 0);
  run[1].collective("MPI_Reduce", 30 * ms, 31 * ms, Pattern::to_root, 0);
  run[2].collective("MPI_Reduce", 70 * ms, 71 * ms, Pattern::to_root, 0);
  EXPECT_EQ(waits_in(run.report(end)),
            (Waits{{"late_contribution", 0, 2, 40 * ms}, {"early_reduce", 0, 1, 20 * ms}}));
}

TEST(Collectives, ANonBlockingOneWaitsInItsCompletionAndForProgress) {
  SyntheticRun run(2);
  run[0].nonblocking_barrier(ms, 10 * ms, 61 * ms);
  run[1].nonblocking_barrier(20 * ms, 60 * ms, 61 * ms);
  EXPECT_EQ(waits_in(run.report(end)),
            (Waits{{"late_progress", 0, 1, 40 * ms}, {"collective", 0, 1, 10 * ms}}));
}

TEST(RootCause, FollowsAChainPastRanksThatWorkInBetween) {
  SyntheticRun run(4);
  run[0].range("read", 0, 50 * ms);
  run[0].send(1, 50 * ms, 50 * ms);
  for (Rank rank = 1; rank < 4; ++rank) {
    run[rank].receive(rank - 1, 0, 50 * ms + (rank - 1) * 100 * us);
    if (rank < 3) run[rank].send(rank + 1, 50 * ms + rank * 100 * us, 50 * ms + rank * 100 * us);
  }
  const auto report = run.report(end);
  EXPECT_EQ(integer(report, "root_causes", 0, "rank"), 0);
  EXPECT_EQ(text(report, "root_causes", 0, "range"), "read");
  EXPECT_NEAR(integer(report, "root_causes", 0, "cost_ns"), 150 * ms, us);
  EXPECT_EQ(integer(report, "root_causes", 0, "direct_ns"), 50 * ms);
  EXPECT_EQ(integer(report, "waits", 0, "caused_by"), 2);
  EXPECT_EQ(integer(report, "waits", 0, "root_rank"), 0);
}

TEST(RootCause, IsFoundWhereTheSelectionCutsTheChain) {
  SyntheticRun run(3);
  run[2].send(1, 90 * ms, 90 * ms);
  run[1].receive(2, 10 * ms, 90 * ms);
  run[1].send(0, 90 * ms, 90 * ms);
  run[0].receive(1, 11 * ms, 90 * ms);
  const auto report = run.report(end, {{}, 61 * ms, {}});
  EXPECT_EQ(integer(report, "root_causes", 0, "rank"), 2);
  EXPECT_GT(share(report, "root_causes", 0, "share"), 0.99);
}

TEST(RootCause, IsWhatTookLongerAndNotWhatCameLast) {
  SyntheticRun run(2);
  for (Rank rank = 0; rank < 2; ++rank) {
    const Nanos loaded = (10 + 20 * rank) * ms;
    run[rank].range("load", 0, loaded);
    run[rank].range("solve", loaded, loaded + 60 * ms);
    run[rank].collective("MPI_Barrier", loaded + 60 * ms, 90 * ms);
  }
  const auto report = run.report(end);
  ASSERT_EQ(report.table("root_causes").rows.size(), 1);
  EXPECT_EQ(text(report, "root_causes", 0, "range"), "load");
  EXPECT_EQ(integer(report, "root_causes", 0, "cost_ns"), 20 * ms);
}

/// Rank 2's kernel delays rank 1 in NCCL, whose host then sends late to rank 0.
timeline::Timeline slow_kernel_behind_nccl_and_mpi() {
  NcclRun run(3);
  run[0].recording.rows<record::NcclMember>().clear();
  for (Rank rank = 1; rank < 3; ++rank) {
    auto& member = run[rank].recording.rows<record::NcclMember>().front();
    member.size = 2;
    member.position = rank - 1;
    const Nanos done = (rank == 2 ? 80 : 20) * ms;
    run[rank].kernel("relax", ms, done, 2);
    run[rank].chain_streams(2 * ms, 2, 1);
    run.call(rank, NcclFunction::all_reduce, megabyte);
    run.launch_event(rank, 3 * ms);
    run[rank].kernel("ncclDevKernel_Any", done, 81 * ms, 1,
                     run[rank].cuda_call("cudaLaunchKernel", 3 * ms - 10 * us, 3 * ms - 5 * us));
    run[rank].synchronise(4 * ms, 81 * ms);
  }
  run[1].send(0, 81 * ms, 81 * ms);
  run[0].kernel("relax", ms, 20 * ms);
  run[0].synchronise(4 * ms, 20 * ms);
  run[0].receive(1, 20 * ms, 81 * ms);
  return run.timeline(81 * ms);
}

TEST(RootCause, LeadsThroughMpiNcclAndStreamsToAKernel) {
  const auto report = analyses::analyse(slow_kernel_behind_nccl_and_mpi());
  EXPECT_EQ(waits_in(report), (Waits{{"late_sender", 0, 1, 61 * ms}, {"nccl", 1, 2, 60 * ms}}));
  EXPECT_EQ(integer(report, "root_causes", 0, "rank"), 2);
  EXPECT_EQ(text(report, "root_causes", 0, "name"), "relax");
  EXPECT_NEAR(integer(report, "root_causes", 0, "cost_ns"), 120 * ms, 100 * us);
  EXPECT_EQ(text(report, "critical_path", 0, "name"), "relax");
  EXPECT_EQ(integer(report, "critical_path", 0, "rank"), 2);
  EXPECT_EQ(integer(report, "critical_path", 0, "total_ns"), 79 * ms);
  EXPECT_EQ(integer(report, "critical_path", 0, "imbalance_ns"), 40 * ms);
  EXPECT_EQ(predicted(slow_kernel_behind_nccl_and_mpi(), "kernel:relax=2"), 41'500 * us);
}

TEST(IncompleteRun, AWaitForARankWithoutAFileIsUnavailableAndTheOthersStand) {
  SyntheticRun run(4);
  run[0].receive(3, 10 * ms, 90 * ms);
  run[3].send(0, 89 * ms, 90 * ms);
  run[1].receive(2, 10 * ms, 41 * ms);
  run[2].send(1, 40 * ms, 41 * ms);
  assembly::Run files = run.finish(end);
  files.recordings.pop_back();
  const auto report = analyses::analyse(assembly::assemble(files));
  EXPECT_EQ(waits_in(report), (Waits{{"late_sender", 1, 2, 30 * ms}}));
  EXPECT_EQ(integer(report, "ranks", 0, "unmatched_ns"), 80 * ms);
  EXPECT_EQ(integer(report, "ranks", 1, "wait_ns"), 30 * ms);
  for (const std::size_t rank : {0, 3}) {
    EXPECT_FALSE(report.table("ranks").at(rank, "wait_ns").is_available());
  }
}

TEST(IncompleteRun, NothingIsPredictedFromAPathThatMayBeAWait) {
  SyntheticRun run(2);
  run[0].receive(1, 10 * ms, 90 * ms);
  run[1].send(0, 89 * ms, 90 * ms);
  assembly::Run files = run.finish(end);
  files.recordings.pop_back();
  const auto report = analyses::analyse(assembly::assemble(files));
  EXPECT_FALSE(report.table("waits").measured);
  EXPECT_FALSE(report.table("critical_path").measured);
  EXPECT_FALSE(report.table("what_if").at(0, "predicted_ns").is_available());
  EXPECT_TRUE(report.table("findings").rows.empty());
}

}  // namespace
}  // namespace tcmpi::test
