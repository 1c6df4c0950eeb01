#include "summary/summary.hpp"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

#include "analyses/analyse.hpp"
#include "assembly/assemble.hpp"
#include "store/rank_file.hpp"
#include "store/run_files.hpp"

namespace tcmpi::summary {
namespace {

TEST(LayeredTime, AgreesWithCountingMomentsThoughItHoldsFew) {
  constexpr std::int64_t length = 4096;
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    LayeredTime time(64);
    std::array<std::bitset<length>, LayeredTime::layer_count> covered;
    std::bitset<length> recorded;
    bool paused = false;
    for (std::int64_t now = 0; now < length; ++now) {
      if (random() % 100 == 0) time.add({Ticks{now}, record::Hold::program, paused = !paused});
      recorded[now] = !paused;
      const std::int64_t start = now - static_cast<std::int64_t>(random() % 20);
      if (start < 0 || random() % 4 != 0) continue;
      const std::size_t layer = random() % covered.size();
      const auto duration = std::min<std::int64_t>(random() % 5, now - start);
      time.add(layer, Ticks{start}, Ticks{duration});
      for (std::int64_t at = start; at < start + duration; ++at) covered[layer].set(at);
    }
    const LayeredTime::Totals totals = time.finish(Ticks{length});
    ASSERT_EQ(raw(totals.recorded), recorded.count());
    for (std::size_t layer = 0; layer < covered.size(); ++layer) {
      ASSERT_EQ(raw(totals.layers[layer]), (covered[layer] & recorded).count());
      recorded &= ~covered[layer];
    }
  }
}

TEST(LayeredTime, DoesNotGuessAtWhatComesTooLate) {
  LayeredTime time(8);
  for (std::int64_t start = 0; start < 100; start += 2) time.add(0, Ticks{start}, Ticks{1});
  time.add(1, Ticks{0}, Ticks{10});
  const LayeredTime::Totals totals = time.finish(Ticks{100});
  EXPECT_EQ(totals.layers[0], Ticks{50});
  EXPECT_EQ(totals.layers[1], record::unknown_ticks);
  EXPECT_EQ(totals.layers[2], record::unknown_ticks);
}

TEST(Summary, LeavesOutTheNcclCallsThatMpiMakes) {
  Summary summary(1, Ticks{0});
  record::Batch batch;
  batch.add(record::NcclCall{.bytes = 8});
  batch.add(record::NcclCall{.bytes = 100, .within_mpi = 1});
  summary.add(batch);
  const record::Batch totals = summary.snapshot(Ticks{1}, true);
  ASSERT_EQ(totals.rows<record::NcclTotal>().size(), 1U);
  EXPECT_EQ(totals.rows<record::NcclTotal>().front().bytes, 8);
}

TEST(Summary, GathersEndlessNamesUnderOneAndStillKnowsNewFunctions) {
  constexpr StringId names = 100'000;
  Summary summary(1, Ticks{0});
  record::Batch batch;
  for (StringId id = 1; id <= names; ++id, batch.clear()) {
    batch.strings.emplace_back(id, "batch " + std::to_string(id));
    batch.add(record::RangeBegin{.time = Ticks{2 * id}, .id = id, .name = id});
    batch.add(record::RangeEnd{Ticks{2 * id + 1}, id});
    summary.add(batch);
  }
  batch.strings.emplace_back(names + 1, "MPI_Abort");
  batch.add(record::MpiCall{.function = names + 1});
  summary.add(batch);

  const record::Batch totals = summary.snapshot(Ticks{3 * names}, true);
  std::map<StringId, std::string> texts(totals.strings.begin(), totals.strings.end());
  std::map<std::string, std::uint64_t> calls;
  for (const auto& total : totals.rows<record::ActivityTotal>())
    calls[texts[total.name]] = total.calls;
  EXPECT_LT(calls.size(), 12'000);
  EXPECT_EQ(calls["(other names)"], names - (calls.size() - 2));
  EXPECT_EQ(calls["MPI_Abort"], 1);
}

TEST(Summary, JoinsAnOperationWhoseEndIsDrainedBeforeItsStart) {
  Summary summary(1, Ticks{0});
  record::Batch batch;
  batch.add(record::MpiCompletion{.operation = 1, .call = 20, .bytes = 6});
  batch.add(record::MpiCall{.start = Ticks{50}, .duration = Ticks{10}, .id = 20, .thread = 2});
  summary.add(batch);
  batch.clear();
  batch.add(record::MpiFileAccess{
      .operation = 1, .call = 10, .bytes = 8, .access = record::Access::read});
  batch.add(record::MpiCall{.start = Ticks{20}, .duration = Ticks{1}, .id = 10, .thread = 1});
  summary.add(batch);
  const record::Batch totals = summary.snapshot(Ticks{100}, true);
  ASSERT_EQ(totals.rows<record::TransferTotal>().size(), 1);
  EXPECT_EQ(totals.rows<record::TransferTotal>()[0].bytes_received, 6);
  EXPECT_EQ(totals.rows<record::TransferTotal>()[0].time, Ticks{40});
}

Recording summarised(const Recording& events) {
  record::Batch batch;
  for (StringId id = 1; id < events.strings.size(); ++id) {
    batch.strings.emplace_back(id, events.strings[id]);
  }
  events.for_each_table([&](const auto& rows) {
    for (const auto& row : rows) batch.add(row);
  });
  const auto& anchors = events.rows<record::Anchor>();
  Summary summary(events.info.pid, anchors.front().ticks);
  summary.add(batch);
  const record::Batch totals = summary.snapshot(anchors.back().ticks, true);

  Recording recording;
  recording.info = events.info;
  recording.info.summary = 1;
  for (const auto& string : totals.strings) recording.strings.push_back(string.second);
  recording.for_each_table([&]<class Row>(std::vector<Row>& rows) {
    rows.assign(totals.rows<Row>().begin(), totals.rows<Row>().end());
  });
  return recording;
}

TEST(Summary, OfARunOnAGpuHasTheTablesOfItsEvents) {
  for (const char* name : {"gpu-workload", "gpu-overlap"}) {
    const auto directory = std::filesystem::path(TCMPI_FIXTURES) / "format-1" / name;
    assembly::Run run;
    for (const auto& path : store::list_run_files(directory).rank_files) {
      run.recordings.push_back(store::read_rank_file(path));
    }
    const tables::Report expected = analyses::analyse(assembly::assemble(run));
    for (Recording& recording : run.recordings) recording = summarised(recording);
    const tables::Report found = analyses::analyse(assembly::assemble(run));
    for (const char* table :
         {"kernels", "copies", "cuda_calls", "mpi_calls", "ranges", "traffic"}) {
      const auto rows_of = [&](const tables::Report& report) {
        const tables::Table& all = report.table(table);
        std::map<std::string, std::int64_t> rows;
        for (std::size_t row = 0; row < all.rows.size(); ++row) {
          if (all.name == "traffic") {
            rows[std::to_string(row)] = all.get<std::int64_t>(row, "bytes");
          } else {
            rows[all.get<std::string>(row, "name")] = all.get<std::int64_t>(row, "calls");
          }
        }
        return rows;
      };
      EXPECT_EQ(rows_of(found), rows_of(expected)) << name << " " << table;
    }
    for (std::size_t rank = 0; rank < run.recordings.size(); ++rank) {
      for (const char* key : {"kernel_ns", "cuda_blocked_ns"}) {
        EXPECT_NEAR(found.table("ranks").get<std::int64_t>(rank, key),
                    expected.table("ranks").get<std::int64_t>(rank, key), 2000)
            << name << " " << key;
      }
    }
  }
}

}  // namespace
}  // namespace tcmpi::summary
