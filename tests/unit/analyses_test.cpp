#include <gtest/gtest.h>

#include "base/error.hpp"
#include "reports/reports.hpp"
#include "synthetic_run.hpp"

namespace tcmpi::test {
namespace {

/// Each rank works for its time, then waits in a barrier that ends at 100 ms.
SyntheticRun working(const std::vector<Nanos>& work) {
  SyntheticRun run(static_cast<int>(work.size()));
  for (Rank rank = 0; rank < run.size(); ++rank) {
    run[rank].collective("MPI_Barrier", work[rank], 100 * ms);
  }
  return run;
}

TEST(Efficiency, FollowsThePopDefinitions) {
  const auto report = working({20 * ms, 20 * ms, 80 * ms, 40 * ms}).report(100 * ms);
  EXPECT_DOUBLE_EQ(share(report, "efficiency", 0, "load_balance"), 0.5);
  EXPECT_DOUBLE_EQ(share(report, "efficiency", 0, "communication"), 0.8);
  EXPECT_DOUBLE_EQ(share(report, "efficiency", 0, "parallel"), 0.4);
  EXPECT_EQ(report.table("findings").get<tables::RankList>(0, "ranks"), tables::RankList{2});
  EXPECT_EQ(integer(report, "findings", 0, "gain_ns"), 40 * ms);
}

TEST(Findings, AnEvenRunHasNone) {
  EXPECT_TRUE(working({80 * ms, 82 * ms, 79 * ms}).report(100 * ms).table("findings").rows.empty());
}

TEST(Findings, NameAllRanksThatAreEquallySlow) {
  const auto report = working({80 * ms, 20 * ms, 20 * ms, 79 * ms}).report(100 * ms);
  EXPECT_EQ(report.table("findings").get<tables::RankList>(0, "ranks"), (tables::RankList{0, 3}));
}

TEST(CallTable, GivesImbalanceOverAllRanks) {
  SyntheticRun run(4);
  run[1].call("MPI_Put", 0, 10 * ms);
  run[3].call("MPI_Put", 0, 20 * ms);
  run[3].call("MPI_Put", 30 * ms, 60 * ms);
  const auto report = run.report(100 * ms);
  EXPECT_EQ(integer(report, "mpi_calls", 0, "total_ns"), 60 * ms);
  EXPECT_EQ(integer(report, "mpi_calls", 0, "mean_ns"), 20 * ms);
  EXPECT_EQ(integer(report, "mpi_calls", 0, "min_ns"), 10 * ms);
  EXPECT_EQ(integer(report, "mpi_calls", 0, "max_ns"), 30 * ms);
  EXPECT_EQ(integer(report, "mpi_calls", 0, "imbalance_ns"), 35 * ms);
  EXPECT_DOUBLE_EQ(share(report, "mpi_calls", 0, "imbalance"), 35.0 / 50 * 4 / 3);
  EXPECT_DOUBLE_EQ(share(report, "mpi_calls", 0, "share"), 60.0 / 68);
  EXPECT_EQ(integer(report, "mpi_calls", 0, "slowest_rank"), 3);
}

TEST(UsefulTime, ExcludesEachMomentOnce) {
  SyntheticRun run(1);
  SyntheticRank& rank = run[0];
  rank.use_gpu("GPU-a");
  rank.call("MPI_Send", 10 * ms, 30 * ms);
  rank.cuda_call("cudaStreamSynchronize", 15 * ms, 20 * ms);  // by a CUDA-aware MPI
  rank.add(record::Gap{rank.at(25 * ms), Ticks{3 * (2 * ms)}, 0, SyntheticRank::main_thread});
  rank.cuda_call("cudaMemcpy", 40 * ms, 47 * ms);
  rank.cuda_call("cudaLaunchKernel", 50 * ms, 51 * ms);
  rank.call("MPI_Wtime", 60 * ms, 61 * ms);
  rank.call("MPI_Recv", 0, 100 * ms, 999);
  rank.add(record::MpiPoll{.start = rank.at(70 * ms),
                           .duration = Ticks{3 * (20 * ms)},
                           .inside = Ticks{3 * (4 * ms)},
                           .between = Ticks{3 * ms},
                           .calls = 50,
                           .function = rank.string("MPI_Test"),
                           .thread = SyntheticRank::main_thread});
  const auto report = run.report(100 * ms);
  EXPECT_EQ(integer(report, "ranks", 0, "mpi_ns"), (18 + 5) * ms);
  EXPECT_EQ(integer(report, "ranks", 0, "stall_ns"), 2 * ms);
  EXPECT_EQ(integer(report, "ranks", 0, "cuda_blocked_ns"), 7 * ms);
  EXPECT_EQ(integer(report, "ranks", 0, "useful_ns"), 68 * ms);
}

TEST(UsefulTime, IsUnavailableOnARankThatDroppedEvents) {
  SyntheticRun run = working({50 * ms, 10 * ms});
  run[1].recording.info.dropped_events = 3;
  const auto report = run.report(100 * ms);
  EXPECT_FALSE(report.table("ranks").at(1, "useful_ns").is_available());
  EXPECT_EQ(integer(report, "run", 0, "dropped_events"), 3);
}

/// Rank 1 never reaches MPI_Finalize. Its anchors go on until 390 ms.
tables::Report unfinished(const char* how) {
  assembly::Run run = working({50 * ms, 10 * ms}).finish(200 * ms);
  run.recordings[1].rows<record::MpiCall>().pop_back();
  run.recordings[1].rows<record::SourceChange>().clear();
  run.recordings[1].info.ending = how;
  return analyses::analyse(assembly::assemble(run));
}

TEST(Window, OfACrashedRunLastsUntilTheCrash) {
  EXPECT_EQ(integer(unfinished(ending::signalled), "run", 0, "elapsed_ns"), 390 * ms);
}

TEST(Window, OfAKilledRecordingEndsWhereARankMayHaveHung) {
  const auto report = unfinished(ending::unknown);
  EXPECT_EQ(integer(report, "run", 0, "elapsed_ns"), 100 * ms);
  EXPECT_EQ(integer(report, "ranks", 1, "useful_ns"), 10 * ms);
}

TEST(Warnings, NameWaitingThatPassesForUseful) {
  SyntheticRun run(2);
  run[0].call("MPI_Recv", 0, 90 * ms, 999);
  run[1].add(record::MpiPoll{.start = run[1].at(0),
                             .duration = Ticks{3 * (90 * ms)},
                             .inside = Ticks{3 * ms},
                             .calls = 900,
                             .function = run[1].string("MPI_Test"),
                             .thread = SyntheticRank::main_thread});
  const auto warnings = run.report(100 * ms).table("run").get<tables::TextList>(0, "warnings");
  EXPECT_TRUE(warnings.at(0).starts_with("rank 0: much MPI time is on other threads"));
  EXPECT_TRUE(warnings.at(1).starts_with("rank 1: much time lies between empty polls"));
}

TEST(Text, KeepsTheSlowRankWhereItCutsTheRanks) {
  const std::string text = reports::render_text(working({ms, ms, ms, 77 * ms}).report(100 * ms), 1);
  EXPECT_NE(text.find("3  node  77.0 ms"), std::string::npos) << text;
}

TEST(Selection, NarrowsTimeAndRanks) {
  // The timeline starts 1 ms before the work does.
  const auto report =
      working({20 * ms, 90 * ms, 40 * ms}).report(100 * ms, {11 * ms, 51 * ms, {0, 2}});
  EXPECT_EQ(integer(report, "run", 0, "elapsed_ns"), 40 * ms);
  EXPECT_EQ(integer(report, "ranks", 1, "useful_ns"), 30 * ms);
  EXPECT_DOUBLE_EQ(share(report, "efficiency", 0, "load_balance"), 20.0 / 30);
  ASSERT_EQ(report.table("mpi_calls").rows.size(), 1);
  EXPECT_EQ(integer(report, "mpi_calls", 0, "total_ns"), 40 * ms);
}

TEST(Selection, OutsideTheRunIsRefused) {
  EXPECT_THROW(working({ms}).report(100 * ms, {5 * second, {}, {}}), Error);
  EXPECT_THROW(working({ms}).report(100 * ms, {{}, {}, {1}}), Error);
}

TEST(Summary, FitsOneScreenWhateverTheRun) {
  SyntheticRun run(300);
  for (Rank rank = 0; rank < run.size(); ++rank) {
    run[rank].use_gpu("GPU-" + std::to_string(rank));
    run[rank].kernel(std::string(10'000, 'k') + std::to_string(rank % 9), 0,
                     (1 + rank % 2) * 40 * ms);
    run[rank].call("MPI_Call" + std::to_string(rank % 9), 90 * ms, 99 * ms);
    run[rank].recording.info.exit_code = rank;
  }
  std::istringstream summary(reports::render_summary(run.report(100 * ms), "run"));
  int lines = 0;
  for (std::string line; std::getline(summary, line); ++lines) EXPECT_LE(line.size(), 80) << line;
  EXPECT_LE(lines, 24);
  EXPECT_NE(summary.str().find("hold the job back"), std::string::npos) << summary.str();
}

}  // namespace
}  // namespace tcmpi::test
