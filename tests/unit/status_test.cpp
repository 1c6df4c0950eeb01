#include "status/status.hpp"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <numeric>
#include <random>

#include "status/wait_graph.hpp"
#include "store/journal.hpp"
#include "store/run_files.hpp"
#include "synthetic_run.hpp"

namespace tcmpi::test {
namespace {

using record::OperationKind;
using status::Hang;
using status::Life;
using status::WaitGraph;
using tables::RankList;

constexpr std::uint32_t world = 1;
constexpr std::uint32_t nccl = record::nccl_index_bit;
constexpr Nanos minute = 60 * second;

/// A live job whose ranks have all been outside MPI for a minute, until they are told otherwise.
class Job {
 public:
  explicit Job(int size) {
    job.size = size;
    job.live = true;
    job.processes.resize(size);
    for (Rank rank = 0; rank < size; ++rank) {
      status::Process& process = job.processes[rank];
      process.info.run_id = "id";
      process.info.rank = rank;
      process.info.world_size = size;
      process.info.mpi_thread = process.info.pid = 1;
      add(rank, record::ProcessState{.messages_known = 1, .all_channels = 1});
      add(rank, record::ThreadState{.lasted = minute,
                                    .function = name(rank, "MPI_Init"),
                                    .last_call = name(rank, "MPI_Init"),
                                    .thread = 1});
      add(rank, record::CommunicatorState{.id = 1, .index = world, .size = size, .position = rank});
    }
  }

  template <class Row>
  void add(Rank rank, const Row& row) {
    job.processes[rank].rows<Row>().push_back(row);
  }

  template <class Row>
  Row& first(Rank rank) {
    return job.processes[rank].rows<Row>().front();
  }

  StringId name(Rank rank, const std::string& text) {
    auto& strings = job.processes[rank].strings;
    return strings.emplace(strings.size() + 1, text).first->first;
  }

  StringId enter(Rank rank, const std::string& function) {
    auto& thread = first<record::ThreadState>(rank);
    thread.doing = function.starts_with("MPI") ? record::Doing::in_mpi : record::Doing::in_gpu_call;
    thread.needs = record::Needs::all;
    return thread.function = name(rank, function);
  }

  void receive(Rank rank, int position, std::uint32_t communicator = world) {
    enter(rank, "MPI_Recv");
    add(rank, record::OpenOperation{.thread = 1,
                                    .communicator = communicator,
                                    .peer = position == any_rank ? any_rank : no_rank,
                                    .position = std::max(position, -1),
                                    .kind = OperationKind::receive});
  }

  void collective(Rank rank, const std::string& function, std::uint64_t sequence, int root = -1) {
    first<record::CommunicatorState>(rank).collectives = sequence;
    add(rank, record::OpenOperation{.sequence = sequence,
                                    .thread = 1,
                                    .communicator = world,
                                    .peer = no_rank,
                                    .position = root,
                                    .function = enter(rank, function),
                                    .kind = OperationKind::collective});
  }

  /// An allreduce of each size, called a minute ago.
  void call_nccl(Rank rank, const std::vector<std::int64_t>& sizes) {
    add(rank, record::CommunicatorState{.id = 1,
                                        .collectives = sizes.size(),
                                        .index = nccl,
                                        .size = job.size,
                                        .position = rank,
                                        .leader = no_rank,
                                        .kind = record::GroupKind::nccl});
    for (std::size_t at = 0; at < sizes.size(); ++at) {
      add(rank,
          record::RecentCollective{at, sizes[at], minute, nccl, -1, name(rank, "ncclAllReduce")});
    }
  }

  [[nodiscard]] tables::Report examine() const { return status::examine(job, 2 * second); }

  [[nodiscard]] std::string hang() const {
    return examine().table("job").get<std::string>(0, "hang");
  }

  status::Job job;
};

void expect_first(const tables::Report& report, const char* id, const char* hang,
                  const RankList& ranks) {
  const tables::Table& findings = report.table("findings");
  ASSERT_FALSE(findings.rows.empty());
  SCOPED_TRACE(findings.get<std::string>(0, "message"));
  EXPECT_EQ(findings.get<std::string>(0, "id"), id);
  EXPECT_EQ(findings.get<std::string>(0, "hang"), hang);
  EXPECT_EQ(findings.get<RankList>(0, "ranks"), ranks);
}

RankList all_of(int size) {
  RankList ranks(size);
  std::iota(ranks.begin(), ranks.end(), 0);
  return ranks;
}

Job pair_in_deadlock() {
  Job job(3);
  job.receive(0, 1);
  job.receive(1, 0);
  return job;
}

TEST(WaitGraph, AgreesWithLettingNodesGoOnOneByOne) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const std::size_t size = 1 + random() % 12;
    std::vector<std::vector<WaitGraph::Node>> awaited(size);
    std::vector<bool> needs_all(size);
    WaitGraph graph;
    for (std::size_t node = 0; node < size; ++node) graph.add(WaitGraph::Needs::all);
    for (std::size_t node = 0; node < size; ++node) {
      for (auto edges = random() % 4; edges > 0; --edges) awaited[node].push_back(random() % size);
      needs_all[node] = awaited[node].empty() || random() % 2 == 0;
      graph.define(node, needs_all[node] ? WaitGraph::Needs::all : WaitGraph::Needs::any,
                   awaited[node], Hang::certain);
    }
    graph.solve();
    std::vector<bool> goes_on(size);
    for (std::size_t turn = 0; turn < size * size; ++turn) {
      const auto& own = awaited[turn % size];
      const auto has = [&](std::size_t other) -> bool { return goes_on[other]; };
      goes_on[turn % size] =
          needs_all[turn % size] ? std::ranges::all_of(own, has) : std::ranges::any_of(own, has);
    }
    std::vector<bool> explained(size);
    for (const WaitGraph::Cycle& cycle : graph.cycles()) {
      for (std::size_t at = 0; at < cycle.nodes.size(); ++at) {
        const auto next = cycle.nodes[(at + 1) % cycle.nodes.size()];
        EXPECT_GT(std::ranges::count(awaited[cycle.nodes[at]], next), 0);
      }
      for (const WaitGraph::Node node : cycle.behind) explained[node] = true;
    }
    for (std::size_t node = 0; node < size; ++node) {
      ASSERT_EQ(graph.hang(node), goes_on[node] ? Hang::none : Hang::certain) << trial;
      ASSERT_NE(explained[node], goes_on[node]) << trial;
    }
  }
}

TEST(Status, NamesADeadlockOnlyOnceItHasLasted) {
  Job job = pair_in_deadlock();
  expect_first(job.examine(), "deadlock", "certain", {0, 1});
  job.first<record::ThreadState>(1).lasted = second;
  EXPECT_EQ(job.hang(), "unproven");
}

TEST(Status, SeesNoDeadlockWhereAMessageIsOnItsWay) {
  Job job = pair_in_deadlock();
  job.add(1, record::ChannelCount{5, world, 0, 0, record::Direction::send});
  job.add(0, record::ChannelCount{4, world, 1, 0, record::Direction::receive});
  EXPECT_EQ(job.hang(), "unproven");
  job.first<record::ChannelCount>(0).count = 5;
  EXPECT_EQ(job.hang(), "certain");
}

TEST(Status, IsLessSureWhereMessagesWereNotCounted) {
  Job job = pair_in_deadlock();
  job.first<record::ProcessState>(1).all_channels = 0;
  EXPECT_EQ(job.hang(), "likely");
}

TEST(Status, SeesNoDeadlockWhileAnotherThreadIsAtWork) {
  Job job = pair_in_deadlock();
  job.first<record::ProcessState>(1).concurrent = 1;
  job.add(1, record::ThreadState{.lasted = minute, .last_call = 1, .thread = 2});
  EXPECT_EQ(job.hang(), "unproven");
}

TEST(Status, DoesNotRelyOnARankThatHasFallenSilent) {
  Job job = pair_in_deadlock();
  job.job.processes[1].life = Life::silent;
  expect_first(job.examine(), "silent", "none", {1});
  EXPECT_EQ(job.hang(), "unproven");
}

TEST(Status, NamesAPeerThatHasDiedBeforeThoseWhoWaitForIt) {
  Job job(3);
  job.receive(0, 2);
  job.collective(1, "MPI_Barrier", 0);
  job.job.processes[2].life = Life::failed;
  expect_first(job.examine(), "ended", "none", {2});
  EXPECT_EQ(job.hang(), "certain");
}

TEST(Status, LetsABroadcastWaitForItsSlowRootWhileAnotherRankWaitsForIt) {
  Job job(3);
  job.collective(0, "MPI_Bcast", 0, 2);
  job.receive(1, 0);
  EXPECT_EQ(job.hang(), "unproven");
  job.receive(2, 0);
  EXPECT_EQ(job.hang(), "certain");
}

TEST(Status, FindsThePeerInTheOtherGroupOfAnInterCommunicator) {
  Job job(4);
  for (Rank rank = 0; rank < 4; ++rank) {
    job.add(rank, record::CommunicatorState{.id = 9,
                                            .index = 2,
                                            .size = 2,
                                            .remote_size = 2,
                                            .position = rank % 2,
                                            .leader = rank / 2 * 2});
  }
  job.receive(0, 1, 2);
  job.receive(3, 0, 2);
  expect_first(job.examine(), "deadlock", "certain", {0, 3});
}

TEST(Status, NamesNcclCollectivesOfDifferentSizes) {
  Job job(3);
  for (Rank rank = 0; rank < 3; ++rank) {
    job.call_nccl(rank, {8, rank == 1 ? 400 : 4000, 8});
    job.enter(rank, "cudaStreamSynchronize");
  }
  expect_first(job.examine(), "mismatch", "likely", {1});
}

TEST(Status, NamesTheRankThatIsBehindInNccl) {
  Job job(2);
  job.call_nccl(0, {8, 8});
  job.call_nccl(1, {8});
  job.enter(0, "cudaStreamSynchronize");
  expect_first(job.examine(), "not_arrived", "unproven", {1});
  job.enter(1, "MPI_Finalize");
  expect_first(job.examine(), "not_arrived", "likely", {1});
}

TEST(Status, FollowsTenThousandRanksThatEachWaitInAnotherCollective) {
  constexpr int size = 10'000;
  Job job(size);
  job.receive(0, any_rank);
  for (Rank rank = 1; rank < size; ++rank) job.collective(rank, "MPI_Reduce", rank, 0);
  const tables::Report report = job.examine();
  expect_first(report, "deadlock", "certain", {0});
  EXPECT_EQ(report.table("findings").get<RankList>(0, "waiting"), all_of(size));
}

TEST(Status, ReadsARingOfMoreRanksThanItMayOpenFiles) {
  constexpr int size = 1000;
  const TemporaryDirectory directory;
  Job job(size);
  for (Rank rank = 0; rank < size; ++rank) {
    job.receive(rank, (rank + 1) % size);
    const status::Process& process = job.job.processes[rank];
    store::JournalWriter journal(store::journal_path(directory.path, rank, 1, 0));
    record::Batch& state = journal.tail().emplace().state;
    state.strings.assign(process.strings.begin(), process.strings.end());
    process.for_each_table([&](const auto& rows) {
      for (const auto& row : rows) state.add(row);
    });
    journal.append(process.info);
  }
  rlimit before{};
  getrlimit(RLIMIT_NOFILE, &before);
  const rlimit few{64, before.rlim_max};
  setrlimit(RLIMIT_NOFILE, &few);
  const tables::Report report = status::examine(status::read_job(directory.path), second);
  setrlimit(RLIMIT_NOFILE, &before);
  expect_first(report, "deadlock", "certain", all_of(size));
}

TEST(Status, GivesEachRankAGroupWhateverItsStateHolds) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 1500; ++trial) {
    Job job(4);
    for (Rank rank = 0; rank < 4; ++rank) {
      job.call_nccl(rank, std::vector<std::int64_t>(random() % 3, 8));
      if (random() % 2 == 0) job.receive(rank, static_cast<int>(random() % 6) - 2);
      if (random() % 2 == 0) job.collective(rank, "MPI_Bcast", random() % 3, 0);
      if (random() % 8 == 0) job.enter(rank, random() % 2 == 0 ? "MPI_Finalize" : "cudaMemcpy");
      job.add(rank, record::ChannelCount{1, world, (rank + 1) % 4, 0, record::Direction::send});
      job.job.processes[rank].life = static_cast<Life>(random() % 3 == 0 ? random() % 6 : 0);
      job.job.processes[rank].for_each_table([&]<class Row>(std::vector<Row>& rows) {
        for (Row& row : rows) {
          for (const Column& column : Row::schema().columns) {
            if (random() % 16 != 0) continue;
            const std::uint64_t wild = random() % 2 == 0 ? random() % 7 - 2 : random();
            column.store(reinterpret_cast<std::byte*>(&row), wild);
          }
        }
      });
    }
    const tables::Report report = job.examine();
    std::int64_t grouped = 0;
    for (std::size_t row = 0; row < report.table("groups").rows.size(); ++row) {
      grouped += report.table("groups").get<std::int64_t>(row, "count");
    }
    ASSERT_EQ(grouped, 4) << trial;
  }
}

}  // namespace
}  // namespace tcmpi::test
