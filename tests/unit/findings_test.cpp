// The findings that the one GPU of the recordings cannot show.
#include <gtest/gtest.h>

#include "nccl_run.hpp"

namespace tcmpi::test {
namespace {

using Ids = std::vector<std::string>;

Ids ids_in(const tables::Report& report) {
  Ids ids;
  for (std::size_t row = 0; row < report.table("findings").rows.size(); ++row) {
    ids.push_back(text(report, "findings", row, "id"));
  }
  return ids;
}

/// The GPU's clock is halved from 50 ms on, for this reason.
tables::Report throttled(std::int64_t reason) {
  SyntheticRun run(1);
  run[0].use_gpu("GPU");
  for (Nanos start = 0; start < 150 * ms;) {
    const bool slow = start >= 50 * ms;
    const Nanos end = start + (slow ? 20 : 10) * ms;
    run[0].add(record::GpuSensor{.time = run[0].at(start + (end - start) / 4),
                                 .throttle_reasons = slow ? reason : 0,
                                 .sm_megahertz = slow ? 900 : 1800});
    run[0].kernel("relax", start + 10 * us, end);
    run[0].synchronise(start + 10 * us, end);
    start = end;
  }
  return run.report(150 * ms);
}

TEST(Throttling, GainsWhatTheFullClockWould) {
  const tables::Report report = throttled(0x40);
  ASSERT_EQ(ids_in(report), Ids{"throttling"});
  EXPECT_NEAR(integer(report, "findings", 0, "gain_ns"), 50 * ms, 100 * us);
  EXPECT_NE(text(report, "findings", 0, "message").find("900 of 1800 MHz"), std::string::npos);
}

TEST(Throttling, APowerCapIsWhatAHealthyGpuMeets) { EXPECT_EQ(ids_in(throttled(0x04)), Ids{}); }

/// Steps of 6 ms of compute and an allreduce of 4 ms, after it or beside it.
NcclRun training(bool overlaps) {
  NcclRun run(2);
  const Nanos step = (overlaps ? 6 : 10) * ms;
  for (Rank rank = 0; rank < 2; ++rank) {
    for (Nanos start = 20 * us; start < 10 * step; start += step) {
      run[rank].kernel("backward", start, start + 6 * ms - 20 * us, overlaps ? 2 : 1);
      run.call(rank, NcclFunction::all_reduce, megabyte);
      run.launch_event(rank, start + 20 * us);
      const Nanos reduce = start + (overlaps ? 20 * us : 6 * ms - 20 * us);
      run[rank].kernel("ncclDevKernel_Any", reduce, reduce + 4 * ms, 1,
                       run[rank].cuda_call("cudaLaunchKernel", start + 10 * us, start + 15 * us));
      run[rank].synchronise(start + 20 * us, start + step - 20 * us, overlaps ? 2 : 1);
    }
  }
  return run;
}

TEST(ExposedCommunication, IsFoundInNcclUnlessKernelsHideIt) {
  const tables::Report report = training(false).report(100 * ms);
  ASSERT_EQ(ids_in(report), Ids{"exposed_communication"});
  EXPECT_NEAR(integer(report, "findings", 0, "gain_ns"), 40 * ms, ms);
  EXPECT_EQ(ids_in(training(true).report(60 * ms)), Ids{});
}

TEST(Sharing, AGpuOrACoreGivesAWarningAndNoFinding) {
  NcclRun one_gpu = training(false);
  one_gpu[1].recording.rows<record::Device>().front().uuid = one_gpu[1].string("GPU-0");
  NcclRun one_core = training(false);
  one_core[0].recording.info.cpus = one_core[1].recording.info.cpus = "3";
  for (NcclRun* run : {&one_gpu, &one_core}) {
    const tables::Report report = run->report(100 * ms);
    EXPECT_EQ(ids_in(report), Ids{});
    EXPECT_TRUE(report.table("run")
                    .get<tables::TextList>(0, "warnings")
                    .at(0)
                    .starts_with("2 ranks share"));
    EXPECT_TRUE(report.table("what_if").at(0, "caveat").is_available());
  }
}

TEST(StarvedGpu, IsNotFoundWhereKernelsOnSeveralStreamsKeepItBusy) {
  SyntheticRun run(1);
  run[0].use_gpu("GPU");
  for (Nanos at = 0; at < 200; ++at)
    run[0].kernel("relax", at * ms + 20 * us, (at + 1) * ms, 1 + at % 4);
  run[0].synchronise(199 * ms + 30 * us, 200 * ms, 4);
  EXPECT_EQ(ids_in(run.report(200 * ms)), Ids{});
}

TEST(Straggler, WorkersBesideAnIdleDispatcherAreNone) {
  SyntheticRun run(4);
  for (Rank rank = 0; rank < 4; ++rank)
    run[rank].collective("MPI_Barrier", (rank == 0 ? 1 : 99) * ms, 100 * ms);
  EXPECT_EQ(ids_in(run.report(100 * ms)), Ids{});
}

TEST(Straggler, WorkThatNobodyWaitsForIsNamedFromTheCriticalPath) {
  SyntheticRun run(2);
  for (Rank rank = 0; rank < 2; ++rank) {
    run[rank].range("compute", 0, (19 + rank) * ms);
    run[rank].collective("MPI_Barrier", (19 + rank) * ms, 20 * ms);
  }
  run[1].range("write", 20 * ms, 100 * ms);
  assembly::Run files = run.finish(100 * ms);
  record::MpiCall& finalize = files.recordings[0].rows<record::MpiCall>().back();
  finalize.start = run[0].at(20 * ms);
  finalize.duration = run[0].at(101 * ms) - finalize.start;
  const tables::Report report = analyses::analyse(assembly::assemble(files));
  EXPECT_TRUE(text(report, "findings", 0, "message").ends_with("in range write."));
}

TEST(Straggler, AnImbalanceThatKernelsHideIsNone) {
  SyntheticRun run(2);
  for (Rank rank = 0; rank < 2; ++rank) {
    run[rank].use_gpu("GPU-" + std::to_string(rank));
    run[rank].kernel("relax", 10 * us, 99 * ms);
    run[rank].synchronise((10 + 60 * rank) * ms, 99 * ms);
  }
  const tables::Report report = run.report(100 * ms);
  EXPECT_LT(share(report, "efficiency.host", 0, "load_balance"), 0.6);
  EXPECT_EQ(ids_in(report), Ids{});
}

}  // namespace
}  // namespace tcmpi::test
