#include <random>
#include <sstream>

#include "audit/time_in_mpi.hpp"
#include "audited_job.hpp"
#include "reports/reports.hpp"

namespace tcmpi::audit_tests {
namespace {

using audit::Flaw;
using audit::Layer;
using audit::Path;
using record::Caller;
using tables::Report;

Filter between(Rank from, Rank to) { return {{"from", from}, {"to", to}}; }

/// Two nodes of four GPUs, whose pairs each send five times.
template <class Slowdown>
Job all_pairs(Slowdown slowdown) {
  Job job(2, 4);
  job.for_each_pair([&](Rank from, Rank to) {
    const double rate = from / 4 == to / 4 ? 250 * giga : 25 * giga;
    for (int round = 0; round < 5; ++round) {
      job.send_on_gpus(from, to, 100 * mega, rate / slowdown(from, to, round));
    }
  });
  return job;
}

Job healthy_pairs() {
  return all_pairs([](Rank, Rank, int) { return 1; });
}

audit::Demands usual_demands() {
  return {{{{}, Path::nvlink, 200 * giga}, {{}, Path::network, 20 * giga}}};
}

TEST(TimeInMpi, AgreesWithATimeSetOfEachRanksCalls) {
  constexpr Rank ranks = 3;
  std::mt19937 random(1);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  timeline::Timeline timeline;
  timeline.rows<timeline::Process>().resize(ranks);
  std::array<TimeSet, ranks> expected;
  for (Nanos start = 0; start < 5000; start += below(8)) {
    const timeline::MpiCall call{
        .start = start, .duration = below(below(100) == 0 ? 900 : 10), .rank = below(ranks)};
    timeline.add(call);
    expected[call.rank].add(interval_of(call));
  }
  const audit::TimeInMpi in_mpi(timeline);
  for (int trial = 0; trial < 5000; ++trial) {
    const Rank rank = below(ranks);
    const Nanos start = below(6000) - 100;
    const Interval stretch{start, start + below(700) - 10};
    ASSERT_EQ(in_mpi.within(rank, stretch), expected[rank].length_within(stretch)) << trial;
  }
}

TEST(AuditPaths, AreNvlinkWithinANodeAndTheNetworkBetweenNodes) {
  const Report report = healthy_pairs().audit();
  EXPECT_EQ(rows(report, "pairs", {{"path", "nvlink"}, {"path_basis", "topology"}}).size(), 24U);
  EXPECT_EQ(rows(report, "pairs", {{"path", "network"}, {"path_basis", "hosts"}}).size(), 32U);
  const Row pair = only(report, "pairs", between(1, 6));
  EXPECT_EQ(pair.text("from_gpu"), "GPU-1");
  EXPECT_EQ(pair.text("to_host"), "node1");
  EXPECT_EQ(pair.text("buffers"), "device");
  EXPECT_EQ(pair.number("messages"), 5);
  EXPECT_EQ(pair.number("bytes"), 500 * mega);
  EXPECT_DOUBLE_EQ(pair.rate(), 25 * giga);
  EXPECT_EQ(only(report, "paths", {{"path", "nvlink"}}).number("pairs"), 24);
  EXPECT_TRUE(rows(report, "slow_pairs").empty());
}

TEST(AuditPaths, AreUnknownWithoutTopologyOrBuffers) {
  Job job(1, 2);
  job.timeline.rows<timeline::GpuLink>().clear();
  job.send_on_gpus(0, 1, mega, giga);
  EXPECT_EQ(only(job.audit(), "pairs").text("path"), "unknown");
  EXPECT_FALSE(only(job.audit(), "pairs").has("path_basis"));

  Job old(1, 2);
  old.timeline.rows<timeline::SourceNote>().clear();
  old.send(0, 1, mega, giga);
  old.copy(0, 0, no_row, mega, giga);
  const Report report = old.audit({.fail_on = {Flaw::staged, Flaw::unknown_path}});
  EXPECT_EQ(only(report, "pairs").text("buffers"), "unknown");
  EXPECT_EQ(only(report, "unattributed").number("bytes"), mega);
  EXPECT_FALSE(report.table("staging").measured);
  EXPECT_EQ(rows(report, "failures").size(), 2U);
}

TEST(AuditPaths, OfRanksThatShareAGpuKeepTheRanksApart) {
  Job job(1, 2);
  job.send_on_gpus(0, 1, mega, giga);
  job.timeline.for_each_table([]<class Event>(std::vector<Event>& events) {
    for ([[maybe_unused]] Event& event : events) {
      if constexpr (requires { event.device; }) event.device = std::min<RowId>(event.device, 0);
    }
  });
  const Row pair = only(job.audit(), "pairs");
  EXPECT_EQ(pair.text("path"), "same_gpu");
  EXPECT_EQ(pair.text("from_end") + " " + pair.text("to_end"), "0:gpu0 1:gpu0");
}

TEST(AuditPaths, OfNcclFollowItsOwnNodes) {
  for (const auto& [nodes, path] : {std::pair(1, "nvlink"), {4, "network"}, {2, "unknown"}}) {
    Job job(1, 4);
    job.start_nccl(nodes);
    job.nccl_send(0, 1, mega, giga);
    EXPECT_EQ(only(job.audit(), "pairs").text("path"), path);
  }
}

TEST(AuditPaths, OfOneRanksTwoGpusAreThoseOfItsCopies) {
  Job job(1, 2);
  job.timeline.add(timeline::CopyRoute{job.copy(0, 0, 1, mega, 100 * giga), 0, 1, 0, 0});
  job.copy(0, 0, 0, mega, giga);
  const Row pair = only(job.audit(), "pairs");
  EXPECT_EQ(pair.text("to_end"), "0:gpu1");
  EXPECT_EQ(pair.text("path") + " " + pair.text("path_basis"), "nvlink copies");
  EXPECT_DOUBLE_EQ(pair.rate(), 100 * giga);
}

TEST(AuditBytes, AreCountedOnceThoughCopiesAndNcclCarryThem) {
  Job job(1, 4);
  job.start_nccl(1);
  job.send_staged(0, 1, mega, giga);
  job.routed_copy(Caller::mpi, 2, 1, 2, 2 * mega, 100 * giga);
  job.send_on_gpus(1, 2, 2 * mega, giga);
  job.routed_copy(Caller::mpi, 2, 2, no_rank, 3 * mega, 10 * giga);
  job.routed_copy(Caller::mpi, 3, no_rank, 3, 3 * mega, 10 * giga);
  job.send_on_gpus(2, 3, 3 * mega, giga);
  job.nccl_send(3, 0, 4 * mega, giga);
  for (auto& part : job.timeline.rows<timeline::NcclPart>()) part.within_mpi = 1;
  job.send_on_gpus(3, 0, 4 * mega, giga);
  job.routed_copy(Caller::nccl, 3, 3, 0, 5 * mega, giga);
  job.nccl_send(3, 0, 5 * mega, giga);

  const Report report = job.audit();
  EXPECT_EQ(sum(rows(report, "matrix"), "bytes"), 15 * mega);
  EXPECT_EQ(only(report, "matrix", between(3, 0)).number("bytes"), 9 * mega);
  const auto route_of = [&](Rank from, Rank to) {
    const Row pair = only(report, "pairs", between(from, to));
    return pair.text("buffers") + " " + pair.text("staged_by") + " " + pair.text("path") + " " +
           pair.text("path_basis");
  };
  EXPECT_EQ(route_of(0, 1), "staged program shared_memory hosts");
  EXPECT_EQ(route_of(1, 2), "device none nvlink copies");
  EXPECT_EQ(route_of(2, 3), "device mpi shared_memory copies");
  EXPECT_EQ(only(report, "staging", {{"rank", 0}}).number("copy_ns"), 100 * microsecond);
  EXPECT_EQ(only(report, "staging", {{"rank", 3}}).number("from_host_bytes"), 3 * mega);
  EXPECT_EQ(rows(job.audit({.fail_on = {Flaw::staged}}), "failures").size(), 4U);
}

TEST(AuditBytes, OfACopyThatIsLargerThanItsMessageAreSplit) {
  Job job(1, 2);
  const RowId copy = job.copy(0, 0, no_row, mega, giga);
  job.buffer(job.send(0, 1, 8, giga), 0, Direction::send, copy);
  job.timeline.rows<timeline::StagingCopy>().back() = {copy, 8, 8};
  const Report report = job.audit({.fail_on = {Flaw::staged}});
  EXPECT_EQ(only(report, "staging").number("to_host_bytes"), 8);
  EXPECT_EQ(only(report, "pairs", {{"layer", "cuda"}}).number("bytes"), mega - 8);
  EXPECT_TRUE(rows(report, "failures").empty());
}

TEST(AuditBytes, OfNcclSendsFallOnOneSideOfAnyMoment) {
  Job job(1, 2);
  job.start_nccl(1);
  job.nccl_send(0, 1, mega, giga, second);
  const analyses::Selection before{.from = {}, .to = second / 2, .ranks = {1}};
  const analyses::Selection after{.from = second / 2, .to = {}, .ranks = {1}};
  EXPECT_EQ(
      rows(job.audit({}, before), "pairs").size() + rows(job.audit({}, after), "pairs").size(), 1U);
}

TEST(AuditBytes, OfCollectivesAreLogicalAndSplitByTheirSizes) {
  Job job(1, 3, false);
  job.collective("MPI_Iallreduce", no_rank, [](Rank) { return std::pair(1, 1); });
  job.collective("MPI_Allgatherv", no_rank, [](Rank rank) { return std::pair(10 * rank, 30); });
  job.collective("MPI_Alltoall_init", no_rank, [](Rank) { return std::pair(300, 300); });
  job.collective("MPI_Reduce_scatter", no_rank, [](Rank r) { return std::pair(3000, 1000 * r); });
  job.collective("MPI_Bcast", 1, [](Rank r) { return std::pair(r == 1 ? 7 : 0, r == 1 ? 0 : 7); });
  job.collective("MPI_Alltoallv", no_rank, [](Rank) { return std::pair(5, 5); });
  job.collective("MPI_Barrier", no_rank, [](Rank) { return std::pair(0, 0); });
  const Report report = job.audit();
  EXPECT_EQ(only(report, "pairs", between(1, 2)).number("bytes"), 2118);
  EXPECT_EQ(only(report, "pairs", between(2, 0)).number("bytes"), 121);
  EXPECT_EQ(sum(rows(report, "matrix"), "bytes"), 0);
  EXPECT_TRUE(only(report, "pairs", between(0, 1)).flag("logical"));
  EXPECT_EQ(only(report, "unattributed", {{"what", "MPI_Alltoallv"}}).number("bytes"), 15);
  EXPECT_TRUE(only(report, "run").flag("complete"));
}

TEST(AuditBytes, OfAThousandGpusAreExpandedOnlyForChosenRanks) {
  Job job(125, 8);
  job.start_nccl(125);
  for (int step = 0; step < 10; ++step) job.nccl_collective(NcclFunction::all_reduce, 8, 100'000);
  const Report all = job.audit();
  EXPECT_TRUE(rows(all, "pairs").empty());
  EXPECT_EQ(only(all, "unattributed").number("bytes"), 80 * 999 * 1000);
  EXPECT_EQ(only(all, "nccl_collectives").number("operations"), 10);
  job.nccl_collective(NcclFunction::broadcast, 8, 100'000, 0);
  const Report with_root = job.audit();
  EXPECT_EQ(only(with_root, "run").text("verdict").find("contributed"), std::string::npos);
  EXPECT_FALSE(only(with_root, "matrix", between(0, 1)).has("logical_bytes"));
  const Report one = job.audit({}, {.from = {}, .to = {}, .ranks = {5}});
  EXPECT_EQ(rows(one, "pairs", {{"bytes", 80}}).size(), 2U * 999 - 1);
  EXPECT_EQ(rows(job.audit(usual_demands()), "failures").size(), 1003U);
}

TEST(AuditBytes, OfNcclAreUnknownWhereOnlyItsKernelsWereSeen) {
  Job job(1, 2);
  job.timeline.rows<timeline::Kernel>()[0].name = job.timeline.intern("ncclDevKernel_AllReduce");
  const Report report = job.audit({.fail_on = {Flaw::incomplete}});
  EXPECT_FALSE(report.table("pairs").measured);
  EXPECT_FALSE(report.table("nccl_collectives").measured);
  EXPECT_FALSE(only(report, "unattributed").has("bytes"));
  EXPECT_EQ(only(report, "failures").text("check"), "incomplete");
}

TEST(AuditBytes, OverAllLayersAreUnknownWhereAnNcclKernelHasNoCall) {
  Job job(1, 3);
  job.start_nccl(1);
  job.timeline.rows<timeline::Kernel>()[0].name = job.timeline.intern("ncclDevKernel_SendRecv");
  job.nccl_send(0, 1, mega, giga);
  job.nccl_send(1, 2, mega, giga);
  const Report report = job.audit();
  EXPECT_FALSE(only(report, "run").flag("complete"));
  EXPECT_FALSE(only(report, "matrix", between(0, 1)).has("bytes"));
  EXPECT_FALSE(only(report, "matrix", between(0, 1)).has("logical_bytes"));
  EXPECT_EQ(only(report, "matrix", between(1, 2)).number("bytes"), mega);
}

TEST(AuditBytes, OfABroadcastWhoseRootIsMissingAreNotZero) {
  Job job(1, 2, false);
  job.send(0, 1, mega, giga);
  const RowId broadcast = job.collective("MPI_Bcast", 0, [](Rank) { return std::pair(0, mega); });
  job.timeline.rows<timeline::Collective>()[broadcast].state = timeline::CollectiveState::partial;
  EXPECT_FALSE(only(job.audit(), "matrix").has("logical_bytes"));
}

TEST(AuditBytes, OfASummaryComeFromItsTotals) {
  Job job(1, 2);
  job.start_nccl(2);
  for (Rank rank = 0; rank < 2; ++rank) {
    job.process(rank).summarised = 1;
    job.timeline.add(timeline::NcclTotal{3, 30, rank, no_row, rank, NcclFunction::all_reduce});
    job.timeline.add(timeline::NcclTotal{1, 5, rank, 1, rank, NcclFunction::broadcast});
    job.timeline.add(timeline::NcclTotal{1, 9, rank, no_row, rank, NcclFunction::all_gather, 1});
  }
  job.timeline.add(timeline::NcclTotal{2, 200, 0, 1, 0, NcclFunction::send});
  job.timeline.add(timeline::NcclTotal{2, 200, 1, 0, 1, NcclFunction::receive});
  const Report report = job.audit();
  EXPECT_EQ(only(report, "matrix", between(0, 1)).number("bytes"), 200);
  EXPECT_EQ(only(report, "pairs", {{"from", 0}, {"kind", "collective"}}).number("bytes"), 30);
  EXPECT_EQ(only(report, "pairs", {{"from", 1}, {"kind", "collective"}}).number("bytes"), 35);
  EXPECT_FALSE(only(report, "unattributed").has("bytes"));
  EXPECT_FALSE(report.table("sizes").measured);
}

TEST(AuditBytes, AddUpInRandomJobsAndOverTheirHalves) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Job job(2, 3);
    job.start_nccl(2);
    std::map<std::pair<Rank, Rank>, std::int64_t> measured;
    std::int64_t logical = 0;
    for (int step = 0; step < 100; ++step) {
      const Rank from = static_cast<Rank>(random() % 6);
      const Rank to = static_cast<Rank>((from + 1 + random() % 5) % 6);
      const std::int64_t bytes = 1 + static_cast<std::int64_t>(random() % (1U << random() % 24));
      const auto choice = random() % 8;
      if (choice == 0) job.send(from, to, bytes, giga);
      if (choice == 1) job.send_staged(from, to, bytes, giga);
      if (choice == 2) job.routed_copy(Caller::mpi, to, from, to, bytes, giga);
      if (choice == 2) job.send_on_gpus(from, to, bytes, giga);
      if (choice == 3) job.nccl_send(from, to, bytes, giga);
      if (choice == 4) job.routed_copy(Caller::program, from, from, to, bytes, giga);
      if (choice == 5) job.nccl_collective(NcclFunction::all_gather, bytes, 1000);
      if (choice == 6) job.nccl_collective(NcclFunction::reduce, bytes, 1000, to);
      if (choice == 7) job.collective("MPI_Gather", to, [&](Rank) { return std::pair(bytes, 0); });
      if (choice <= 4) measured[{from, to}] += bytes;
      if (choice > 4) logical += bytes * (choice == 5 ? 30 : 5);
    }
    const Report report = job.audit();
    for (const auto& [ends, bytes] : measured) {
      EXPECT_EQ(sum(rows(report, "matrix", between(ends.first, ends.second)), "bytes"), bytes);
    }
    const std::int64_t total = sum(rows(report, "matrix"), "bytes");
    EXPECT_EQ(sum(rows(report, "sizes"), "bytes"), total);
    EXPECT_EQ(sum(rows(report, "matrix"), "logical_bytes"), logical);
    EXPECT_EQ(sum(rows(report, "paths"), "bytes"), total + logical);
    const Nanos middle = (second + job.now) / 2;
    const Report early = job.audit({}, {.from = {}, .to = middle, .ranks = {}});
    const Report late = job.audit({}, {.from = middle, .to = {}, .ranks = {}});
    EXPECT_EQ(sum(rows(early, "pairs"), "bytes") + sum(rows(late, "pairs"), "bytes"),
              total + logical);
  }
}

TEST(AuditRates, LeaveOutTheWaitForALateReceiverOrSender) {
  Job job(1, 4);
  job.start_nccl(1);
  job.send_on_gpus(0, 1, 10 * mega, 10 * giga, second);
  job.send_on_gpus(1, 2, 10 * mega, 10 * giga, -second);
  job.nccl_send(2, 3, 100 * mega, 10 * giga, second);
  const std::vector<Row> pairs = rows(job.audit(), "pairs");
  ASSERT_EQ(pairs.size(), 3U);
  for (const Row& pair : pairs) EXPECT_DOUBLE_EQ(pair.rate(), 10 * giga);
}

TEST(AuditRates, AreNotTakenWhereNcclCouldHaveBufferedTheData) {
  Job job(1, 2);
  job.start_nccl(1);
  job.nccl_send(0, 1, mega, giga, millisecond);
  job.nccl_send(1, 0, mega, giga);
  job.nccl_collective(NcclFunction::broadcast, mega, millisecond, 1);
  job.nccl_collective(NcclFunction::reduce, mega, millisecond, 0);
  job.nccl_collective(NcclFunction::scatter, mega, millisecond, 0);
  const Report report = job.audit();
  const auto sends = [&](Rank from) {
    return only(report, "pairs", {{"from", from}, {"kind", "p2p"}});
  };
  EXPECT_FALSE(sends(0).has("bytes_per_s"));
  EXPECT_DOUBLE_EQ(sends(1).rate(), giga);
  EXPECT_EQ(only(report, "nccl_collectives", {{"rate_samples", 1}}).text("function"), "Scatter");
}

TEST(AuditRates, OfTwoTransfersAreTheSlowerOnes) {
  Job job(1, 2, false);
  for (const double rate : {100 * giga, giga}) job.send(0, 1, mega, rate);
  EXPECT_DOUBLE_EQ(only(job.audit(), "pairs").rate(), giga);
}

TEST(AuditRates, AreTheMedianOfTheLargestSizeClass) {
  Job job(1, 2, false);
  for (int round = 0; round < 9; ++round) job.send(0, 1, 1000, giga / 10);
  for (const double rate : {giga, 4 * giga, 100 * giga}) job.send(0, 1, mega, rate);
  const Report report = job.audit();
  EXPECT_DOUBLE_EQ(only(report, "pairs").rate(), 4 * giga);
  EXPECT_EQ(only(report, "pairs").number("rate_size_bytes"), mega);
  EXPECT_DOUBLE_EQ(only(report, "sizes", {{"up_to_bytes", 1024}}).rate(), giga / 10);
}

TEST(AuditRates, AreNotTakenFromTimesThatHoldMoreThanTheTransfer) {
  constexpr Nanos ms = millisecond;
  const auto is_timed = [](const std::function<void(Job&)>& exchange) {
    Job job(2, 2, false);
    exchange(job);
    return only(job.audit(), "pairs", {{"from", 0}}).has("bytes_per_s");
  };
  EXPECT_FALSE(is_timed([](Job& job) { job.send(0, 1, 1000, giga, ms); })) << "eager";
  EXPECT_FALSE(is_timed([&](Job& job) {
    const RowId send = job.call(0, 0, ms);
    const RowId receive = job.call(1, 5 * ms, 6 * ms);
    job.message(mega, send, send, receive, receive);
  })) << "buffered";
  EXPECT_FALSE(is_timed([&](Job& job) {
    const RowId send = job.call(0, 0, 6 * ms);
    job.message(mega, send, send, job.call(1, 0, 1), job.call(1, 5 * ms, 6 * ms));
  })) << "the receiver computes";
  EXPECT_FALSE(is_timed([&](Job& job) {
    const RowId receive = job.call(1, 0, 6 * ms);
    job.message(mega, job.call(0, 0, 1), job.call(0, 5 * ms, 6 * ms), receive, receive);
  })) << "the sender computes";
  EXPECT_FALSE(is_timed([&](Job& job) {
    const RowId wait = job.call(1, 2, 6 * ms);
    const RowId early = job.call(0, 0, ms);
    const RowId late = job.call(2, 5 * ms, 6 * ms);
    job.message(mega, early, early, job.call(1, 0, 1), wait);
    job.message(mega, late, late, job.call(1, 1, 2), wait);
  })) << "the call waits for another sender";
  EXPECT_FALSE(is_timed([](Job& job) {
    job.process(2).clock_error = 200 * microsecond;
    job.send(0, 2, mega, giga);
  })) << "rough clocks";
  EXPECT_TRUE(is_timed([](Job& job) {
    job.process(1).clock_error = 200 * microsecond;
    job.send(0, 1, mega, giga);
  })) << "one clock";
}

TEST(AuditRates, OfMessagesThatTravelTogetherAreTheirSum) {
  Job job(1, 2, false);
  const RowId sent = job.call(0, 4, 4 * millisecond);
  const RowId received = job.call(1, 4, 4 * millisecond);
  for (int one = 0; one < 4; ++one) {
    job.message(mega, job.call(0, one, one + 1), sent, job.call(1, one, one + 1), received);
  }
  EXPECT_DOUBLE_EQ(only(job.audit(), "pairs").rate(), giga);
}

TEST(AuditRates, OfNcclCollectivesAreAlgorithmAndBusBandwidth) {
  Job job(1, 4);
  job.start_nccl(1);
  job.nccl_collective(NcclFunction::all_reduce, 100 * mega, millisecond);
  job.nccl_collective(NcclFunction::all_gather, 10 * mega, millisecond);
  const Report report = job.audit();
  const Row reduce = only(report, "nccl_collectives", {{"function", "AllReduce"}});
  EXPECT_DOUBLE_EQ(reduce.rate("algorithm_bytes_per_s"), 100 * giga);
  EXPECT_DOUBLE_EQ(reduce.rate("bus_bytes_per_s"), 150 * giga);
  EXPECT_EQ(reduce.text("protocol"), "SIMPLE");
  const Row gather = only(report, "nccl_collectives", {{"function", "AllGather"}});
  EXPECT_DOUBLE_EQ(gather.rate("bus_bytes_per_s"), 30 * giga);
  EXPECT_EQ(only(report, "run").text("verdict"),
            "In collectives the ranks contributed 1.32 GB to each other. NCCL's AllReduce on 4 "
            "members reaches a bus bandwidth of 150 GB/s at 100 MB.");
}

TEST(SlowPairs, NameAPlantedLink) {
  Job job = all_pairs([](Rank from, Rank to, int) { return from == 5 && to == 6 ? 5 : 1; });
  const Report report = job.audit({.fail_on = {Flaw::slow}});
  const Row slow = only(report, "slow_pairs", between(5, 6));
  EXPECT_DOUBLE_EQ(slow.rate("typical_bytes_per_s"), 250 * giga);
  EXPECT_FALSE(slow.has("common_rank"));
  EXPECT_EQ(only(report, "failures").text("check"), "slow");
}

TEST(SlowPairs, NameTheGpuThatTheyShare) {
  Job job = all_pairs([](Rank from, Rank to, int) { return from == 2 || to == 2 ? 4 : 1; });
  const Report report = job.audit();
  EXPECT_EQ(rows(report, "slow_pairs").size(), 14U);
  EXPECT_EQ(rows(report, "slow_pairs", {{"common_gpu", "GPU-2"}, {"common_rank", 2}}).size(), 14U);
}

TEST(SlowPairs, NameOneBadGpuOfThree) {
  Job job(1, 3);
  job.for_each_pair([&](Rank from, Rank to) {
    for (int round = 0; round < 3; ++round)
      job.send_on_gpus(from, to, 100 * mega, from + to > 1 ? giga : 100 * giga);
  });
  EXPECT_EQ(rows(job.audit(), "slow_pairs", {{"common_rank", 2}}).size(), 4U);
}

TEST(SlowPairs, AreNotFoundInNoiseOrInOneBadSample) {
  std::mt19937 random(1);
  Job noisy = all_pairs([&](Rank from, Rank, int round) {
    return from == 0 && round < 2 ? 50 : 1 + static_cast<double>(random() % 100) / 50;
  });
  EXPECT_TRUE(rows(noisy.audit(), "slow_pairs").empty());
  Job once(1, 4);
  once.for_each_pair(
      [&](Rank a, Rank b) { once.send_on_gpus(a, b, mega, a + b > 1 ? giga : 1e7); });
  EXPECT_TRUE(rows(once.audit(), "slow_pairs").empty());
}

TEST(SlowPairs, CannotBeRuledOutWithoutRates) {
  const audit::Demands demands{.fail_on = {Flaw::slow}};
  Job job(1, 2);
  job.start_nccl(1);
  EXPECT_EQ(only(job.audit(demands), "failures").text("check"), "untested");
  job.nccl_send(0, 1, mega, giga);
  EXPECT_EQ(only(job.audit(demands), "failures").text("check"), "untested");
  EXPECT_FALSE(job.audit().table("slow_pairs").measured);
  EXPECT_TRUE(rows(healthy_pairs().audit(demands), "failures").empty());
  job.nccl_send(1, 0, mega, giga, second);
  EXPECT_EQ(only(job.audit(demands), "failures", between(1, 0)).text("check"), "unmeasured");
}

TEST(Expectations, PassAHealthyJobAndFailASlowLink) {
  EXPECT_TRUE(only(healthy_pairs().audit(usual_demands()), "run").flag("passed"));
  Job job = all_pairs([](Rank from, Rank to, int) { return from == 0 && to == 7 ? 2 : 1; });
  const Report report = job.audit(usual_demands());
  EXPECT_FALSE(only(report, "run").flag("passed"));
  const Row failure = only(report, "failures", between(0, 7));
  EXPECT_EQ(failure.text("check"), "expect");
  EXPECT_DOUBLE_EQ(failure.rate(), 12.5 * giga);
}

TEST(Expectations, IgnoreSmallMessagesBetweenTheHostsOfGpuRanks) {
  Job job = healthy_pairs();
  job.send(0, 7, 8, 1e6);
  EXPECT_TRUE(rows(job.audit(usual_demands()), "failures").empty());
}

TEST(Expectations, HoldForLargeMessagesBetweenTheHostsOfGpuRanks) {
  Job job = healthy_pairs();
  job.send(0, 7, 100 * mega, giga);
  EXPECT_EQ(only(job.audit(usual_demands()), "failures", between(0, 7)).text("check"), "expect");
}

TEST(Checks, FailWhereMpiWasNotRecorded) {
  for (const auto state : {record::SourceState::left_out, record::SourceState::unused}) {
    Job job(1, 2);
    job.process(0).mpi = job.process(1).mpi = state;
    for (const Flaw flaw : {Flaw::staged, Flaw::unknown_path, Flaw::incomplete}) {
      EXPECT_EQ(only(job.audit({.fail_on = {flaw}}), "failures").text("check"), name_of(flaw));
    }
    EXPECT_FALSE(job.audit().table("staging").measured);
  }
}

TEST(Checks, FailWhereRecordingWasPausedThroughout) {
  Job job(1, 2);
  job.timeline.add(
      timeline::Pause{.duration = 1000 * second, .rank = 1, .hold = record::Hold::program});
  for (const Flaw flaw : {Flaw::staged, Flaw::unknown_path, Flaw::incomplete}) {
    EXPECT_EQ(only(job.audit({.fail_on = {flaw}}), "failures").text("check"), name_of(flaw));
  }
  EXPECT_FALSE(job.audit().table("pairs").measured);
}

TEST(Expectations, FailWhatWasNotMeasured) {
  const audit::Demands nvlink{{{{}, Path::nvlink, giga}}};
  Job job(1, 3);
  job.for_each_pair([&](Rank from, Rank to) {
    if (from != 2 || to != 0) job.send_on_gpus(from, to, mega, 2 * giga);
  });
  EXPECT_EQ(only(job.audit(nvlink), "failures").text("message").find("no rate from 2:gpu2 to 0"),
            0U);
  EXPECT_TRUE(rows(job.audit(nvlink, {.from = {}, .to = {}, .ranks = {0, 1}}), "failures").empty());

  job.send_on_gpus(2, 0, mega, 2 * giga);
  EXPECT_EQ(only(job.audit({{{{}, Path::pcie, giga}}}), "failures").text("check"), "untested");
  EXPECT_EQ(rows(job.audit({{{Layer::nccl, Path::nvlink, giga}}}), "failures").size(), 7U);

  job.timeline.rows<timeline::GpuLink>().pop_back();
  EXPECT_EQ(rows(job.audit(nvlink), "failures", {{"check", "unknown-path"}}).size(), 2U);

  job.timeline.add(timeline::Process{.init_end = timeline::unknown_time, .rank = 3});
  EXPECT_EQ(rows(job.audit(nvlink), "failures", {{"check", "unmeasured"}}).size(), 6U);
}

TEST(Placement, RemarksOnARankFarFromItsGpu) {
  Job job(1, 4);
  const std::array nodes{"0", "1", "0-1", ""};
  for (Rank rank = 0; rank < 4; ++rank) {
    job.process(rank).numa_nodes = job.timeline.intern(nodes[rank]);
    job.timeline.add(timeline::GpuPlace{.device = rank, .nic = job.timeline.intern("mlx5_0")});
  }
  const std::vector<Row> places = rows(job.audit(), "placement");
  EXPECT_EQ(places[0].text("nic") + places[0].text("remark"), "mlx5_0");
  EXPECT_TRUE(places[1].flag("far"));
  EXPECT_EQ(places[2].text("remark"), "not bound near its GPU");
  EXPECT_FALSE(places[3].has("far"));
}

TEST(AuditText, OfEightGpusStartsWithTheAnswerAndFitsATerminal) {
  Job job = all_pairs([](Rank from, Rank to, int) { return from == 5 && to == 6 ? 5 : 1; });
  job.start_nccl(2);
  job.nccl_collective(NcclFunction::all_reduce, 100 * mega, millisecond);
  job.send_staged(0, 1, mega, giga);
  job.copy(0, no_row, 0, 50 * mega, 20 * giga);
  const std::string text = reports::render_audit_text(job.audit(usual_demands()), 20);
  EXPECT_TRUE(text.starts_with("FAILED\n  expect: mpi p2p from 5:gpu5 to 6:gpu6")) << text;
  EXPECT_NE(text.find("measured  0:gpu0  1:gpu1"), std::string::npos) << text;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) EXPECT_LE(line.size(), 110U) << line;
}

}  // namespace
}  // namespace tcmpi::audit_tests
