#include <gtest/gtest.h>

#include <bitset>
#include <map>
#include <random>

#include "analyses/intervals.hpp"
#include "handle_map.hpp"

namespace tcmpi {
namespace {

TEST(HandleMap, AgreesWithStdMapUnderRandomUse) {
  std::mt19937 random(1);
  const std::vector<double> objects(500);
  mpi::HandleMap<int> map;
  std::map<const void*, int> expected;
  for (int step = 0; step < 200'000; ++step) {
    const void* handle = &objects[random() % objects.size()];
    const int* found = map.find(handle);
    ASSERT_EQ(found != nullptr, expected.contains(handle));
    ASSERT_TRUE(found == nullptr || *found == expected[handle]);
    if (random() % 2 == 0) {
      map.set(handle, expected[handle] = step);
    } else {
      map.erase(handle);
      expected.erase(handle);
    }
  }
  EXPECT_EQ(map.find(nullptr), nullptr);
}

TEST(TimeSet, AgreesWithCountingMoments) {
  std::mt19937 random(1);
  const auto fill = [&](analyses::TimeSet& set) {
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
    analyses::TimeSet a;
    analyses::TimeSet b;
    const auto in_a = fill(a);
    const auto in_b = fill(b);
    ASSERT_EQ((a | b).length(), (in_a | in_b).count());
    ASSERT_EQ(a.length_in_common(b), (in_a & in_b).count());
  }
}

}  // namespace
}  // namespace tcmpi
