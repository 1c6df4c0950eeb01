#include "diff/diff.hpp"

#include <gtest/gtest.h>

#include "analyses/numbered_names.hpp"
#include "base/error.hpp"
#include "reports/reports.hpp"
#include "synthetic_run.hpp"

namespace tcmpi::test {
namespace {

using Names = std::vector<std::string>;
using record::SourceState;
using tables::Report;
using timeline::Timeline;

constexpr Nanos usual = 100 * ms;

Report compare(const Timeline& a, const Timeline& b, const Names& texts = {},
               const analyses::Selection& selection = {}) {
  std::vector<diff::Limit> limits;
  for (const std::string& text : texts) limits.push_back(diff::parse_limit(text));
  return diff::compare(
      {diff::take_profile(a, selection, "a"), diff::take_profile(b, selection, "b")}, limits);
}

Names column(const Report& report, const char* name, const char* key) {
  const tables::Table& table = report.table(name);
  Names cells;
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    cells.push_back(table.at(row, key).is_available() ? table.get<std::string>(row, key) : "null");
  }
  return cells;
}

std::size_t row_of(const Report& report, const std::string& name) {
  const Names names = column(report, "changes", "name");
  return std::ranges::find(names, name) - names.begin();
}

/// "holds", "broken" or "unchecked".
std::string outcome(const Timeline& a, const Timeline& b, const std::string& limit) {
  const Report report = compare(a, b, {limit});
  if (report.table("run").get<bool>(0, "passed")) return "holds";
  return report.table("failures").get<bool>(0, "checked") ? "broken" : "unchecked";
}

/// Each rank runs these kernels one after the other.
Timeline kernels(const std::map<std::string, Nanos>& times, int ranks = 2, Nanos end = usual) {
  SyntheticRun run(ranks);
  for (Rank rank = 0; rank < ranks; ++rank) {
    run[rank].use_gpu("GPU-" + std::to_string(rank));
    Nanos now = ms;
    for (const auto& [name, time] : times) {
      run[rank].kernel(name, now, now + time);
      now += time + 100 * us;
    }
  }
  return run.timeline(end);
}

/// Each rank works for its time, and waits in a barrier for the rest.
Timeline work(const std::vector<Nanos>& times, Nanos end = usual) {
  SyntheticRun run(static_cast<int>(times.size()));
  for (Rank rank = 0; rank < run.size(); ++rank)
    run[rank].collective("MPI_Barrier", times[rank], end);
  return run.timeline(end);
}

/// Ranges of `length` each, which launch a kernel of half that.
Timeline ranges(const Names& names, Nanos length) {
  SyntheticRun run(1);
  SyntheticRank& rank = run[0];
  rank.use_gpu("GPU-0");
  std::uint64_t id = 0;
  Nanos now = ms;
  for (const std::string& name : names) {
    rank.add(record::RangeBegin{
        .time = rank.at(now), .id = ++id, .name = rank.string(name), .thread = rank.main_thread});
    rank.kernel("step", now + 100 * us, now + 100 * us + length / 2);
    rank.add(record::RangeEnd{rank.at(now += length), id});
  }
  return run.timeline(usual);
}

Timeline without_cuda() {
  Timeline timeline = work({90 * ms, 90 * ms});
  for (timeline::Process& process : timeline.rows<timeline::Process>()) {
    process.cuda = SourceState::left_out;
  }
  return timeline;
}

TEST(NumberedNames, FoldWhereThreeDifferentOnesShareAStem) {
  EXPECT_EQ(analyses::fold_numbered(
                {"e1 b20", "conv1", "e1 b3", "conv2", "conv2", "e22 b3", "plain", ""}),
            (Names{"e# b#", "conv1", "e# b#", "conv2", "conv2", "e# b#", "plain", ""}));
}

TEST(Diff, ListsTheLargestChangeFirstWhicheverItsSign) {
  const Report report =
      compare(kernels({{"grows", 10 * ms}, {"shrinks", 30 * ms}, {"goes", 2 * ms}}),
              kernels({{"grows", 15 * ms}, {"shrinks", 10 * ms}, {"comes", 3 * ms}}, 2, 80 * ms));
  EXPECT_EQ(column(report, "changes", "name"),
            (Names{"shrinks", "grows", "comes", "goes", "cudaLaunchKernel"}));
  EXPECT_EQ(column(report, "changes", "state"), (Names{"both", "both", "new", "gone", "both"}));
  EXPECT_EQ(integer(report, "changes", 0, "change_ns"), -20 * ms);
  EXPECT_DOUBLE_EQ(share(report, "changes", 1, "change"), 0.5);
  EXPECT_FALSE(report.table("changes").at(2, "change").is_available());
  EXPECT_EQ(report.table("run").get<std::string>(0, "verdict"),
            "The run time went from 100 ms to 80.0 ms (-20.0%); the largest change is kernel "
            "shrinks, 20.0 ms less per rank.");
  EXPECT_FALSE(report.table("run").at(0, "speedup").is_available());
}

TEST(Diff, ComparesRankCountsByTheMeanRank) {
  const Report report =
      compare(kernels({{"relax", 80 * ms}}, 2), kernels({{"relax", 20 * ms}}, 8, 40 * ms));
  EXPECT_EQ(integer(report, "changes", 0, "before_ns"), 80 * ms);
  EXPECT_EQ(integer(report, "changes", 0, "after_ns"), 20 * ms);
  EXPECT_DOUBLE_EQ(share(report, "changes", 0, "calls_after"), 1);
  EXPECT_DOUBLE_EQ(share(report, "run", 0, "speedup"), 2.5);
  EXPECT_DOUBLE_EQ(share(report, "run", 0, "scaling_efficiency"), 0.625);
}

TEST(Diff, TakesTheMeanOverTheChosenRanks) {
  const Report report = compare(work({90 * ms, 50 * ms}), work({90 * ms, 20 * ms, 10 * ms}), {},
                                {.from = {}, .to = {}, .ranks = {1}});
  EXPECT_EQ(integer(report, "changes", 0, "before_ns"), 50 * ms);
  EXPECT_EQ(integer(report, "changes", 0, "after_ns"), 80 * ms);
}

TEST(Diff, LeavesOutTheStartAndEndOfMpi) {
  const Timeline a = work({90 * ms});
  Timeline b = work({90 * ms});
  b.rows<timeline::MpiCall>().back().duration += second;
  EXPECT_EQ(column(compare(a, b), "changes", "name"), Names{"MPI_Barrier"});
  EXPECT_EQ(outcome(a, b, "call:MPI_*=0%"), "holds");
}

TEST(Diff, FoldsNumberedRangesOverBothRuns) {
  const Timeline a = ranges({"Batch 1", "Batch 2"}, 10 * ms);
  const Timeline b = ranges({"Batch 2", "Batch 50"}, 16 * ms);
  const Report report = compare(a, b);
  ASSERT_EQ(row_of(report, "Batch #"), 0);
  EXPECT_EQ(integer(report, "changes", 0, "change_ns"), 12 * ms);
  EXPECT_EQ(integer(report, "changes", 0, "kernel_before_ns"), 10 * ms);
  EXPECT_EQ(integer(report, "changes", 0, "kernel_after_ns"), 16 * ms);
  EXPECT_EQ(outcome(a, b, "range:Batch #=11ms"), "broken");
  EXPECT_EQ(outcome(a, b, "range:Batch 2=5ms"), "broken");
  EXPECT_EQ(outcome(a, b, "range:Batch 2=6ms"), "holds");
}

TEST(Diff, WhatWasLeftOutIsNeitherGoneNorZero) {
  const Timeline a = kernels({{"relax", 50 * ms}});
  const Report report = compare(a, without_cuda());
  const std::size_t row = row_of(report, "relax");
  for (const char* key : {"state", "calls_after", "after_ns", "change_ns", "change"}) {
    EXPECT_FALSE(report.table("changes").at(row, key).is_available()) << key;
  }
  EXPECT_EQ(column(report, "unmeasured", "kind"), (Names{"kernel", "copy", "cuda_call"}));
  for (const char* limit :
       {"kernel=5%", "kernel:other=5%", "call=5%", "efficiency=5%", "finding"}) {
    EXPECT_EQ(outcome(a, without_cuda(), limit), "unchecked") << limit;
  }
  EXPECT_EQ(outcome(work({50 * ms}), without_cuda(), "efficiency=5%"), "unchecked");
  const tables::Table& efficiencies = report.table("efficiencies");
  for (std::size_t at = 0; at < efficiencies.rows.size(); ++at) {
    EXPECT_FALSE(efficiencies.at(at, "change").is_available());
  }
  EXPECT_FALSE(report.table("findings").measured);
  EXPECT_EQ(outcome(a, without_cuda(), "5%"), "holds");
  EXPECT_EQ(outcome(a, without_cuda(), "call:MPI_Barrier=1s"), "holds");
}

TEST(Diff, APauseIsNoGain) {
  Timeline paused = work({99 * ms});
  paused.add(timeline::Pause{10 * ms, 50 * ms, 0, record::Hold::size});
  EXPECT_EQ(outcome(work({99 * ms}), paused, "5%"), "unchecked");
  EXPECT_EQ(outcome(paused, paused, "5%"), "holds");
}

TEST(Diff, LostRecordsAreNoGain) {
  Timeline b = kernels({{"relax", 10 * ms}});
  b.rows<timeline::Process>()[1].gpu_events_lost = 4;
  const Report report = compare(kernels({{"relax", 50 * ms}}), b);
  EXPECT_FALSE(report.table("changes").at(row_of(report, "relax"), "change_ns").is_available());
  EXPECT_EQ(column(report, "unmeasured", "reason")[0], "some records of rank 1 are missing");
}

TEST(Diff, NamesTheFindingsThatCameAndWent) {
  const Timeline even = work({90 * ms, 90 * ms});
  const Timeline uneven = work({30 * ms, 90 * ms});
  const Report report = compare(even, uneven);
  EXPECT_EQ(column(report, "findings", "id")[0], "straggler");
  EXPECT_EQ(column(report, "findings", "state")[0], "new");
  EXPECT_EQ(column(compare(uneven, even), "findings", "state")[0], "gone");
  EXPECT_TRUE(compare(uneven, uneven).table("findings").rows.empty());
  EXPECT_EQ(outcome(even, uneven, "finding"), "broken");
  EXPECT_EQ(outcome(uneven, even, "finding"), "holds");
}

TEST(Diff, AFindingIsNotGoneWhereItCouldNotBeSeen) {
  SyntheticRun run(2);
  for (Rank rank = 0; rank < 2; ++rank) {
    run[rank].use_gpu("GPU-" + std::to_string(rank));
    run[rank].kernel("relax", ms, (20 + 60 * rank) * ms);
  }
  EXPECT_EQ(column(compare(run.timeline(usual), without_cuda()), "findings", "state"),
            Names{"null"});
}

TEST(DiffLimits, AreBrokenOnlyBeyondTheirAmount) {
  const Timeline a = work({90 * ms});
  const Timeline b = work({90 * ms}, 110 * ms);
  for (const char* limit : {"10%", "elapsed=10%", "elapsed=10ms", "call=100%", "call=0.01s"}) {
    EXPECT_EQ(outcome(a, b, limit), "holds") << limit;
  }
  for (const char* limit : {"9.9%", "elapsed=9.9%", "elapsed=9999us", "call=99%", "mpi_call=9ms"}) {
    EXPECT_EQ(outcome(a, b, limit), "broken") << limit;
    EXPECT_EQ(outcome(b, a, limit), "holds") << limit;
  }
}

TEST(DiffLimits, EfficiencyFallsInPoints) {
  const Timeline a = work({50 * ms, 50 * ms});
  const Timeline b = work({30 * ms, 50 * ms});
  const Report report = compare(a, b);
  EXPECT_EQ(column(report, "efficiencies", "name")[0], "parallel");
  EXPECT_NEAR(share(report, "efficiencies", 0, "change"), -0.1, 1e-9);
  EXPECT_EQ(outcome(a, b, "efficiency=10%"), "holds");
  EXPECT_EQ(outcome(a, b, "efficiency=9%"), "broken");
}

TEST(DiffLimits, OnlyAPercentageWithoutANameIgnoresNoise) {
  const Timeline a = kernels({{"small", 100 * us}});
  const Timeline b = kernels({{"small", 900 * us}, {"tiny", 100 * us}});
  EXPECT_EQ(outcome(a, b, "kernel=10%"), "holds");
  EXPECT_EQ(outcome(a, b, "kernel=500us"), "broken");
  EXPECT_EQ(outcome(a, b, "kernel:small=10%"), "broken");
  EXPECT_EQ(outcome(a, kernels({{"small", 100 * us}, {"large", 2 * ms}}), "kernel=1000%"),
            "broken");
}

TEST(DiffLimits, ANameIsExactBeforeItIsAGlob) {
  const std::string pointer = "void ns::f<(op)1, 2>(int*)";
  const std::string pair = "void ns::f<(op)1, 2>(int, void (*)(int))";
  const Timeline a = kernels({{pointer, 10 * ms}, {pair, 10 * ms}});
  const Timeline b = kernels({{pointer, 20 * ms}, {pair, 30 * ms}});
  const auto named = [&](const std::string& name) {
    return column(compare(a, b, {"kernel:" + name + "=5%"}), "failures", "name");
  };
  EXPECT_EQ(named(pointer), Names{pointer});
  EXPECT_EQ(named("ns::f<(op)1, 2>(int*)"), Names{pointer});
  EXPECT_EQ(named("ns::f<(op)1, 2>"), (Names{pair, pointer}));
  EXPECT_EQ(named("ns::f<*>"), (Names{pair, pointer}));
  EXPECT_THROW(named("f"), Error);
}

TEST(DiffLimits, FailWhereTheyTestNothingOrARunIsIncomplete) {
  const Timeline whole = work({90 * ms});
  EXPECT_EQ(outcome(whole, whole, "kernel=5%"), "unchecked");
  Timeline cut = work({40 * ms, 40 * ms}, 50 * ms);
  cut.info.complete = 0;
  for (const char* limit : {"5%", "call=5%", "efficiency=5%", "finding"}) {
    EXPECT_EQ(outcome(whole, cut, limit), "unchecked") << limit;
  }
  EXPECT_FALSE(compare(whole, cut).table("run").at(0, "speedup").is_available());
}

TEST(DiffLimits, AreEachNamedInTextHoweverFewRowsItShows) {
  const Report report = compare(kernels({{"one", 5 * ms}, {"two", 5 * ms}}),
                                kernels({{"one", 9 * ms}, {"two", 8 * ms}}, 2, 2 * usual),
                                {"kernel=5%", "elapsed=1ms"});
  const std::string text = reports::render_diff_text(report, 1);
  EXPECT_NE(text.find("FAILED\n  kernel=5%: kernel one grew from 5.00 ms to 9.00 ms (+80.0%) per "
                      "rank\n  elapsed=1ms: the run time grew"),
            std::string::npos)
      << text;
}

TEST(DiffLimits, MalformedOnesAreRefused) {
  for (const char* text : {"", "5", "%", "-5%", "nan%", "inf%", "5%%", "=5%", "kernel",
                           "kernel=", "kernel:=5%", "kernels=5%", "elapsed:x=5%", "efficiency=5ms",
                           "finding=1%", "5%,kernel=5%", "call:MPI_Init=5%"}) {
    EXPECT_THROW(diff::parse_limit(text), Error) << text;
  }
  EXPECT_EQ(diff::parse_limit("range:a=b:c,d=2ms").name, "a=b:c,d");
}

}  // namespace
}  // namespace tcmpi::test
