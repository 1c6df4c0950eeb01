#include <gtest/gtest.h>

#include <bitset>
#include <map>
#include <random>

#include "base/flat_map.hpp"
#include "base/intervals.hpp"
#include "base/sorting.hpp"
#include "base/units.hpp"
#include "bodies/handle_map.hpp"

namespace tcmpi {
namespace {

TEST(HandleMap, AgreesWithStdMapUnderRandomUse) {
  std::mt19937 random(1);
  mpi::HandleMap<int> map;
  std::map<std::uintptr_t, int> expected;
  for (int step = 0; step < 200'000; ++step) {
    const std::uintptr_t handle = 8 * (1 + random() % 500);
    const int* found = map.find(handle);
    ASSERT_EQ(found != nullptr, expected.contains(handle));
    ASSERT_TRUE(found == nullptr || *found == expected[handle]);
    if (random() % 2 == 0) {
      ASSERT_EQ(std::exchange(map.add(handle), expected[handle] = step), 0);
    } else {
      map.erase(handle);
      expected.erase(handle);
    }
  }
  EXPECT_EQ(map.find(0), nullptr);
}

TEST(FlatMap, AgreesWithStdMapAndKeepsTheOrderOfComing) {
  std::mt19937 random(1);
  FlatMap<std::pair<int, std::uint64_t>, int> ours;
  std::map<std::pair<int, std::uint64_t>, std::size_t> positions;
  for (int step = 0; step < 20'000; ++step) {
    const std::pair key(static_cast<int>(random() % 50) - 25, std::uint64_t{random() % 50} << 40);
    ASSERT_EQ(ours.position_of(key), positions.try_emplace(key, positions.size()).first->second);
  }
  EXPECT_EQ(ours.size(), positions.size());
}

TEST(SortMostlySorted, AgreesWithStableSortHoweverLateItemsCome) {
  for (const unsigned lateness : {1U, 10U, 60U, 100'000U}) {
    std::mt19937 random(lateness);
    std::vector<std::pair<unsigned, unsigned>> items;
    for (unsigned at = 0; at < 3000; ++at) items.emplace_back(at % 700 + random() % lateness, at);
    auto expected = items;
    std::sort(expected.begin(), expected.end());
    sort_mostly_sorted(items, [](const auto& a, const auto& b) { return a.first < b.first; });
    EXPECT_EQ(items, expected) << lateness;
  }
}

TEST(TimeSet, AgreesWithCountingMoments) {
  std::mt19937 random(1);
  const auto fill = [&](TimeSet& set) {
    std::bitset<256> moments;
    for (auto count = random() % 20; count > 0; --count) {
      const auto start = static_cast<Nanos>(random() % 220);
      const Nanos end = start + static_cast<Nanos>(random() % 30) - 3;
      set.add({start, end});
      for (Nanos moment = start; moment < end; ++moment) moments.set(moment);
    }
    return moments;
  };
  for (int round = 0; round < 2000; ++round) {
    TimeSet a;
    TimeSet b;
    const auto in_a = fill(a);
    const auto in_b = fill(b);
    ASSERT_EQ((a | b).length(), (in_a | in_b).count());
    ASSERT_EQ(a.length_in_common(b), (in_a & in_b).count());
    ASSERT_EQ((a & b).length(), (in_a & in_b).count());
    ASSERT_EQ((a - b).length(), (in_a & ~in_b).count());
    ASSERT_EQ(a.length_within({100, 256}), (in_a >> 100).count());
  }
}

}  // namespace
}  // namespace tcmpi
