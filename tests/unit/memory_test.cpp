// Where data lay: MPI's buffers, staging, the routes of copies, allocations and migrations.
#include <gtest/gtest.h>

#include "synthetic_run.hpp"

namespace tcmpi::test {
namespace {

using record::Caller;
using record::CopyKind;
using record::Direction;
using record::Memory;
using record::MigrationKind;
using record::Sharing;
using timeline::no_row;

constexpr std::uint64_t host = 0x10000;
constexpr std::uint64_t gpu = 0x7000000;
constexpr std::uint64_t mapped = 0x9000000;

/// Rank r sees the GPUs "r.0" and "r.1".
SyntheticRun gpu_run(int ranks) {
  SyntheticRun run(ranks);
  for (Rank rank = 0; rank < ranks; ++rank) {
    run[rank].use_gpu(std::to_string(rank) + ".0");
    run[rank].add(
        record::Device{.uuid = run[rank].string(std::to_string(rank) + ".1"), .device = 1});
    run[rank].add(record::SourceChange{.source = record::Source::memory,
                                       .state = record::SourceState::recording});
  }
  return run;
}

struct Data {
  std::uint64_t address;
  std::int64_t bytes = 100;
  Memory memory = Memory::pinned;
  std::uint32_t device = record::no_device;
};

void message(SyntheticRun& run, Nanos time, Data out, Data in) {
  run[0].send(1, time, time + 10 * us, out.bytes);
  run[1].receive(0, time, time + 20 * us, out.bytes);
  for (const auto& [rank, data] : {std::pair(0, out), std::pair(1, in)}) {
    const record::MpiPost post = run[rank].recording.rows<record::MpiPost>().back();
    run[rank].add(record::MpiBuffer{post.operation, post.call, data.address, data.device,
                                    data.memory, post.direction});
  }
}

void copy(SyntheticRank& rank, Nanos time, CopyKind kind, std::uint64_t from, std::uint64_t to,
          std::uint64_t bytes, Caller caller = Caller::program) {
  const record::Correlation call = rank.cuda_call("cudaMemcpy", time, time + 20 * us);
  const bool peer = kind == CopyKind::peer_to_peer;
  rank.add(record::Copy{.start = rank.at(time + 5 * us),
                        .duration = Ticks{3000},
                        .bytes = bytes,
                        .correlation = call,
                        .from_device = peer ? 0 : record::no_device,
                        .to_device = peer ? 1 : record::no_device,
                        .kind = kind});
  rank.add(record::CopyAddress{from, to, call, caller});
}

void add_sharing(SyntheticRank& rank, Nanos time, Sharing sharing, std::uint64_t address,
                 std::uint32_t device = 0) {
  rank.add(record::SharedMemory{77, address, 4096, rank.cuda_call("cuIpc", time, time + us), device,
                                sharing});
}

void allocate(SyntheticRank& rank, Nanos time, std::uint64_t address, std::uint64_t bytes,
              std::uint32_t device = 0, Memory memory = Memory::device) {
  rank.add(record::Allocation{rank.at(time), address, bytes, device, device + 1, memory, 0});
}

std::string uuid(const timeline::Timeline& timeline, timeline::RowId device) {
  return device == no_row ? "host" : timeline.text(timeline.rows<timeline::Device>()[device].uuid);
}

/// For each message, the bytes of the copy that staged this end of it, or 0.
std::vector<std::uint64_t> staged(const timeline::Timeline& timeline, Direction end) {
  std::vector<std::uint64_t> sizes(timeline.rows<timeline::Message>().size());
  for (const timeline::Buffer& buffer : timeline.rows<timeline::Buffer>()) {
    if (buffer.direction != end || buffer.message == no_row) continue;
    sizes[buffer.message] = timeline.rows<timeline::Copy>().at(buffer.staging).bytes;
  }
  return sizes;
}

bool is_known(const tables::Report& report, const char* table, const char* key) {
  return report.table(table).at(0, key).is_available();
}

TEST(Buffers, SayWhichGpuEachEndLayOnAndHostOnesHaveNoRow) {
  SyntheticRun run = gpu_run(2);
  message(run, 1 * ms, {host, 1}, {host});
  message(run, 2 * ms, {gpu, 20, Memory::device, 1}, {host});
  message(run, 3 * ms, {gpu, 300, Memory::device, 0}, {gpu, 300, Memory::managed, 1});
  const timeline::Timeline timeline = run.timeline(10 * ms);
  std::vector<std::pair<timeline::RowId, std::string>> seen;
  for (const auto& buffer : timeline.rows<timeline::Buffer>()) {
    seen.emplace_back(buffer.message, uuid(timeline, buffer.device));
  }
  EXPECT_EQ(seen, (decltype(seen){{1, "0.1"}, {2, "0.0"}, {2, "1.1"}}));
  const tables::Report report = run.report(10 * ms);
  EXPECT_EQ(integer(report, "traffic", 0, "from_device_bytes"), 320);
  EXPECT_EQ(integer(report, "traffic", 0, "to_device_bytes"), 300);
}

TEST(Buffers, ThatWereNotLocatedAreUnknownUnlessTheRankHasNoCuda) {
  SyntheticRun run(2);
  run[0].use_gpu("A");
  run[0].send(1, ms, 2 * ms);
  run[1].receive(0, ms, 2 * ms);
  const tables::Report report = run.report(10 * ms);
  EXPECT_FALSE(is_known(report, "traffic", "from_device_bytes"));
  EXPECT_EQ(integer(report, "traffic", 0, "to_device_bytes"), 0);
  EXPECT_FALSE(report.table("device_memory").measured);
  EXPECT_FALSE(report.table("unified_memory").measured);

  SyntheticRun bottom = gpu_run(2);
  message(bottom, ms, {0, 8, Memory::unknown}, {host});
  EXPECT_FALSE(is_known(bottom.report(10 * ms), "traffic", "from_device_bytes"));
}

TEST(Staging, GoesByAddressesAndNotBySizes) {
  SyntheticRun run = gpu_run(2);
  copy(run[0], 1 * ms, CopyKind::device_to_host, gpu, host, 100);
  message(run, 2 * ms, {host + 100}, {host});
  message(run, 3 * ms, {host}, {host + 100});
  message(run, 4 * ms, {host + 50, 50}, {host + 500});
  message(run, 5 * ms, {host + 50, 51}, {host + 1000});
  copy(run[1], 6 * ms, CopyKind::host_to_device, host + 100, gpu, 450);
  const timeline::Timeline timeline = run.timeline(10 * ms);
  EXPECT_EQ(staged(timeline, Direction::send), (std::vector<std::uint64_t>{0, 100, 100, 0}));
  EXPECT_EQ(staged(timeline, Direction::receive), (std::vector<std::uint64_t>{0, 450, 450, 0}));
  EXPECT_EQ(uuid(timeline, timeline.rows<timeline::Buffer>().back().device), "1.0");
  EXPECT_EQ(integer(run.report(10 * ms), "traffic", 0, "from_device_bytes"), 0);
}

TEST(Staging, TakesTheNearestCopyAndEndsWhereTheBufferIsReceivedInto) {
  SyntheticRun run = gpu_run(2);
  copy(run[0], 1 * ms, CopyKind::device_to_host, gpu, host, 1000);
  copy(run[0], 2 * ms, CopyKind::device_to_host, gpu, host + 40, 20);
  message(run, 3 * ms, {host}, {host});
  copy(run[0], 4 * ms, CopyKind::host_to_host, host + 2000, host, 10);
  message(run, 5 * ms, {host}, {host});
  copy(run[1], 6 * ms, CopyKind::host_to_device, host, gpu, 100);
  copy(run[1], 7 * ms, CopyKind::host_to_device, host, gpu, 200);
  const timeline::Timeline timeline = run.timeline(10 * ms);
  EXPECT_EQ(staged(timeline, Direction::send), (std::vector<std::uint64_t>{20, 0}));
  EXPECT_EQ(staged(timeline, Direction::receive), (std::vector<std::uint64_t>{0, 100}));
}

TEST(Staging, CountsEachByteOfEachCopyOnce) {
  SyntheticRun run = gpu_run(2);
  copy(run[0], 1 * ms, CopyKind::device_to_host, gpu, host, 92);
  copy(run[0], 2 * ms, CopyKind::device_to_host, gpu, host + 92, 1000);
  message(run, 3 * ms, {host}, {host});
  message(run, 4 * ms, {host + 90, 20}, {host});
  const timeline::Timeline timeline = run.timeline(10 * ms);
  std::vector<std::pair<std::uint64_t, std::uint64_t>> found;
  for (const auto& row : timeline.rows<timeline::StagingCopy>())
    found.emplace_back(row.bytes, row.largest_message);
  EXPECT_EQ(found, (decltype(found){{92, 100}, {18, 100}}));
}

TEST(Staging, IsOnlyTheProgramsOwn) {
  SyntheticRun run = gpu_run(2);
  copy(run[0], 1 * ms, CopyKind::device_to_host, gpu, host, 100, Caller::mpi);
  message(run, 2 * ms, {host}, {host});
  const timeline::Timeline timeline = run.timeline(10 * ms);
  EXPECT_TRUE(timeline.rows<timeline::Buffer>().empty());
  ASSERT_EQ(timeline.rows<timeline::CopyRoute>().size(), 1);
  EXPECT_EQ(timeline.rows<timeline::CopyRoute>()[0].caller, Caller::mpi);
  EXPECT_EQ(timeline.rows<timeline::CopyRoute>()[0].to_device, no_row);
}

TEST(Staging, CoversBothEndsOfACollectiveInPlace) {
  SyntheticRun run = gpu_run(1);
  copy(run[0], 1 * ms, CopyKind::device_to_host, gpu, host, 8);
  run[0].collective("MPI_Allreduce", 2 * ms, 3 * ms);
  const record::MpiCollective part = run[0].recording.rows<record::MpiCollective>().back();
  for (const Direction direction : {Direction::send, Direction::receive}) {
    run[0].add(record::MpiBuffer{part.operation, part.call, host, record::no_device,
                                 Memory::pageable, direction});
  }
  copy(run[0], 4 * ms, CopyKind::host_to_device, host, gpu, 8);
  const auto buffers = run.timeline(10 * ms).rows<timeline::Buffer>();
  ASSERT_EQ(buffers.size(), 2);
  EXPECT_EQ(buffers[0].staging, 0);
  EXPECT_EQ(buffers[1].staging, 1);
  EXPECT_EQ(buffers[1].collective_part, 0);
}

TEST(CopyRoutes, NameTheOwnerOfSharedMemoryWhileItIsOpen) {
  SyntheticRun run = gpu_run(2);
  add_sharing(run[1], 1 * ms, Sharing::exported, gpu, 1);
  add_sharing(run[0], 2 * ms, Sharing::opened, mapped);
  copy(run[0], 3 * ms, CopyKind::device_to_device, gpu, mapped + 4000, 1);
  copy(run[0], 4 * ms, CopyKind::device_to_host, mapped, host, 20);
  copy(run[0], 5 * ms, CopyKind::device_to_device, gpu, mapped, 300, Caller::mpi);
  copy(run[0], 6 * ms, CopyKind::device_to_device, gpu, mapped + 4096, 4000);
  add_sharing(run[0], 7 * ms, Sharing::closed, mapped);
  copy(run[0], 8 * ms, CopyKind::device_to_device, gpu, mapped, 4000);
  const timeline::Timeline timeline = run.timeline(10 * ms);
  const auto& routes = timeline.rows<timeline::CopyRoute>();
  ASSERT_EQ(routes.size(), 3);
  EXPECT_EQ(uuid(timeline, routes[0].from_device) + " " + uuid(timeline, routes[0].to_device),
            "0.0 1.1");
  const tables::Report report = run.report(10 * ms);
  ASSERT_EQ(report.table("traffic").rows.size(), 2);
  EXPECT_EQ(report.table("traffic").get<std::string>(0, "layer"), "cuda");
  EXPECT_EQ(integer(report, "traffic", 0, "bytes"), 1);
  EXPECT_EQ(integer(report, "traffic", 1, "from"), 1);
  EXPECT_EQ(integer(report, "traffic", 1, "from_device_bytes"), 20);
  EXPECT_EQ(integer(report, "traffic", 1, "to_device_bytes"), 0);
}

TEST(CopyRoutes, LeaveTheRankOpenWhereTheExporterIsOnAnotherHost) {
  SyntheticRun run = gpu_run(2);
  run[1].recording.info.host = "other";
  add_sharing(run[1], 1 * ms, Sharing::exported, gpu);
  add_sharing(run[0], 2 * ms, Sharing::opened, mapped);
  copy(run[0], 3 * ms, CopyKind::device_to_device, gpu, mapped, 1);
  EXPECT_EQ(run.timeline(10 * ms).rows<timeline::CopyRoute>().at(0).to_rank, no_rank);
  EXPECT_TRUE(run.report(10 * ms).table("traffic").rows.empty());
}

TEST(CopyRoutes, JoinTwoGpusOfOneRank) {
  SyntheticRun run = gpu_run(1);
  copy(run[0], ms, CopyKind::peer_to_peer, gpu, mapped, 64);
  const timeline::Timeline timeline = run.timeline(10 * ms);
  const timeline::CopyRoute route = timeline.rows<timeline::CopyRoute>().at(0);
  EXPECT_EQ(uuid(timeline, route.from_device) + " " + uuid(timeline, route.to_device), "0.0 0.1");
  EXPECT_EQ(route.from_rank, 0);
  EXPECT_EQ(route.to_rank, 0);
}

TEST(DeviceMemory, IsARunningTotalThatAContextsEndClears) {
  SyntheticRun run = gpu_run(1);
  SyntheticRank& rank = run[0];
  rank.add(record::Allocation{.time = rank.at(5 * ms), .address = gpu, .released = 1});
  allocate(rank, -2 * ms, gpu, 1000);
  allocate(rank, 2 * ms, gpu + 1000, 200);
  allocate(rank, 3 * ms, mapped, 30, 1);
  rank.add(record::Allocation{.time = rank.at(6 * ms), .address = host, .bytes = 9, .released = 1});
  rank.add(record::Allocation{.time = rank.at(7 * ms), .context = 2, .released = 1});
  const tables::Report report = run.report(20 * ms);
  EXPECT_EQ(integer(report, "device_memory", 0, "peak_bytes"), 1200);
  EXPECT_EQ(integer(report, "device_memory", 0, "end_bytes"), 200);
  EXPECT_EQ(integer(report, "device_memory", 1, "peak_bytes"), 30);
  EXPECT_EQ(integer(report, "device_memory", 1, "end_bytes"), 0);
  EXPECT_EQ(integer(report, "device_memory_series", 0, "peak_bytes"), 1000);
  EXPECT_EQ(integer(report, "device_memory_series", 3, "peak_bytes"), 1200);
  EXPECT_EQ(integer(report, "device_memory_series", 19, "peak_bytes"), 200);
  EXPECT_EQ(integer(run.report(20 * ms, {10 * ms, {}, {}}), "device_memory", 0, "peak_bytes"), 200);

  rank.add(record::HoldChange{rank.at(10 * ms), record::Hold::duration, 1});
  EXPECT_FALSE(is_known(run.report(20 * ms), "device_memory", "end_bytes"));
  EXPECT_TRUE(is_known(run.report(20 * ms), "device_memory", "peak_bytes"));
  EXPECT_FALSE(is_known(run.report(20 * ms, {12 * ms, {}, {}}), "device_memory", "peak_bytes"));
}

TEST(UnifiedMemory, IsUnavailableUntilTheCountersHaveSpoken) {
  SyntheticRun run = gpu_run(1);
  SyntheticRank& rank = run[0];
  EXPECT_TRUE(run.report(10 * ms).table("unified_memory").measured);
  allocate(rank, ms, gpu, 8192, 0, Memory::managed);
  rank.add(record::SourceChange{.source = record::Source::unified_memory,
                                .state = record::SourceState::recording});
  EXPECT_FALSE(run.report(10 * ms).table("unified_memory").measured);

  const Ticks long_ms = rank.at(ms) - rank.at(0);
  rank.add(record::Migration{rank.at(2 * ms), long_ms, 4096, 0, record::no_device, 0,
                             MigrationKind::host_to_device});
  rank.add(record::Migration{rank.at(2500 * us), long_ms, 4096, 0, record::no_device, 0,
                             MigrationKind::host_to_device});
  rank.add(record::Migration{rank.at(2 * ms), long_ms, 0, 3, record::no_device, 0,
                             MigrationKind::device_fault});
  const tables::Report report = run.report(10 * ms);
  EXPECT_EQ(integer(report, "unified_memory", 0, "to_device_bytes"), 8192);
  EXPECT_NEAR(integer(report, "unified_memory", 0, "to_device_ns"), 1500 * us, 2);
  EXPECT_EQ(integer(report, "unified_memory", 0, "to_host_bytes"), 0);
  EXPECT_EQ(integer(report, "unified_memory", 0, "device_faults"), 3);

  rank.add(record::Migration{Ticks{}, long_ms, 4096, 0, 0, record::no_device,
                             MigrationKind::device_to_host});
  const tables::Report untimed = run.report(10 * ms);
  EXPECT_EQ(integer(untimed, "unified_memory", 0, "to_host_bytes"), 4096);
  EXPECT_FALSE(is_known(untimed, "unified_memory", "to_host_ns"));
}

}  // namespace
}  // namespace tcmpi::test
