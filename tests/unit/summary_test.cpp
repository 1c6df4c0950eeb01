#include "summary/summary.hpp"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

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

}  // namespace
}  // namespace tcmpi::summary
