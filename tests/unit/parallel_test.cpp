#include <gtest/gtest.h>

#include <atomic>
#include <numeric>
#include <random>
#include <stdexcept>

#include "parallel/sort.hpp"
#include "parallel/tasks.hpp"

namespace tcmpi::parallel {
namespace {

class OnThreads : public testing::TestWithParam<unsigned> {
  Threads threads_{GetParam()};
};

INSTANTIATE_TEST_SUITE_P(Parallel, OnThreads, testing::Values(1, 4));

TEST_P(OnThreads, ResultsAreDeliveredInOrderAlsoWhereTasksStartTasks) {
  std::vector<std::size_t> delivered;
  in_order({.tasks = 300, .run = [&](std::size_t task) -> Delivery {
              std::atomic<std::size_t> inner = 0;
              for_each(task % 7, [&](std::size_t) { ++inner; });
              return [&, value = task - task % 7 + inner] { delivered.push_back(value); };
            }});
  std::vector<std::size_t> expected(300);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(delivered, expected);
}

TEST_P(OnThreads, TheEarliestFailureIsThrownAndNothingBehindItDelivered) {
  std::size_t delivered = 0;
  try {
    in_order({.tasks = 1000, .run = [&](std::size_t task) -> Delivery {
                if (task >= 40) throw std::runtime_error(std::to_string(task));
                return [&] { ++delivered; };
              }});
    ADD_FAILURE() << "nothing was thrown";
  } catch (const std::runtime_error& error) {
    EXPECT_STREQ(error.what(), "40");
  }
  EXPECT_EQ(delivered, 40);
}

struct Row {
  std::int64_t start;
  std::int64_t origin;

  bool operator==(const Row&) const = default;
};

/// In rising runs, with steps of up to `widest_step`.
std::vector<Row> random_rows(std::int64_t count, std::int64_t runs, std::int64_t widest_step) {
  std::mt19937_64 random(count + runs);
  std::vector<Row> rows;
  for (std::int64_t row = 0, start = 0; row < count; ++row) {
    if (row % (count / runs + 1) == 0) start = -widest_step;
    start += static_cast<std::int64_t>(random() % (widest_step + 1));
    rows.push_back({start, row});
  }
  return rows;
}

TEST_P(OnThreads, TheSortAgreesWithStableSortAndSaysWhereEachRowWent) {
  for (const std::int64_t count : {0, 1, 129, 70'000}) {
    for (const std::int64_t runs : {1, 9, 5000}) {
      for (const std::int64_t widest_step : {std::int64_t{1}, INT64_MAX / (count / runs + 2)}) {
        std::vector<Row> rows = random_rows(count, runs, widest_step);
        std::vector<Row> expected = rows;
        std::ranges::stable_sort(expected, {}, &Row::start);
        std::vector<std::int64_t> new_ids;
        sort_by_start(rows, &new_ids);
        ASSERT_EQ(rows, expected) << count << " rows in " << runs << " runs";
        for (std::int64_t row = 0; row < count; ++row) ASSERT_EQ(rows[new_ids[row]].origin, row);
      }
    }
  }
}

}  // namespace
}  // namespace tcmpi::parallel
