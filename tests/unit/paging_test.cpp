#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <span>

#include "paging/heap.hpp"
#include "synthetic_run.hpp"

namespace tcmpi::paging {
namespace {

TEST(FreeRanges, JoinWhatIsGivenBackAndHandOutTheTightestFit) {
  FreeRanges ranges;
  ranges.grow(100);
  for (const std::size_t offset : {0, 20, 40, 60}) EXPECT_EQ(ranges.take(20), offset);
  ranges.give_back(0);
  ranges.give_back(20);
  EXPECT_EQ(ranges.take(41), std::nullopt);
  EXPECT_EQ(ranges.take(15), 80);
  EXPECT_EQ(ranges.take(40), 0);
  EXPECT_EQ(ranges.free_at_end(), 5);
  EXPECT_EQ(ranges.used(), 95);
}

TEST(Heap, KeepsEveryBlocksContentWhileItsPagesComeAndGo) {
  const test::TemporaryDirectory directory;
  Heap heap(4 << 20, Scratch({directory.path}));
  std::mt19937 random(1);
  std::vector<std::pair<std::span<char>, char>> blocks(60);
  for (int step = 0; step < 600; ++step) {
    auto& [block, fill] = blocks[random() % blocks.size()];
    if (!block.empty()) {
      ASSERT_EQ(std::string_view(block.data(), block.size()), std::string(block.size(), fill));
      heap.release(block.data());
    }
    const std::size_t size = 1 + random() % (std::size_t{2} << random() % 23);
    block = {static_cast<char*>(heap.allocate(size)), size};
    ASSERT_TRUE(heap.owns(block.data()));
    ASSERT_EQ(reinterpret_cast<std::uintptr_t>(block.data()) % alignof(std::max_align_t), 0);
    fill = static_cast<char>(step);
    std::fill_n(block.data(), size, fill);
    if (step % 50 == 0) heap.let_go_of_tables();
    if (step % 70 == 0) heap.let_go_of_small_blocks();
  }
  EXPECT_TRUE(heap.uses_files());
  EXPECT_TRUE(std::filesystem::is_empty(directory.path));
}

}  // namespace
}  // namespace tcmpi::paging
