#include "bodies/roll_call.hpp"

#include <gtest/gtest.h>

#include "synthetic_run.hpp"

namespace tcmpi::mpi {
namespace {

class RollCalls : public testing::Test {
 protected:
  void answer(const std::map<Rank, std::string>& clocks) {
    for (const auto& [rank, clock] : clocks) ASSERT_TRUE(roll_call.answer(rank, clock));
  }

  test::TemporaryDirectory directory;
  RollCall roll_call{directory.path / "roll-call"};
};

TEST_F(RollCalls, AgreeWhereAllRanksAnswerFromSeveralClocks) {
  answer({{0, "a"}, {1, "a"}, {2, "b"}});
  for (const Rank rank : {0, 1, 2}) EXPECT_TRUE(roll_call.agrees_to_probe(rank, 3));
  EXPECT_FALSE(roll_call.answer(1, "a")) << "a second program must not obey this verdict";
  EXPECT_FALSE(roll_call.agrees_to_probe(3, 4));
}

TEST_F(RollCalls, DeclineWhereThereIsOneClock) {
  answer({{0, "a"}, {1, "a"}});
  for (const Rank rank : {0, 1}) EXPECT_FALSE(roll_call.agrees_to_probe(rank, 2));
}

TEST_F(RollCalls, DeclineWhereARankIsMissing) {
  answer({{0, "a"}, {2, "b"}});
  for (const Rank rank : {0, 2}) EXPECT_FALSE(roll_call.agrees_to_probe(rank, 3));
}

TEST_F(RollCalls, BindRankZeroToAnEarlierVerdict) {
  answer({{1, "b"}});
  EXPECT_FALSE(roll_call.agrees_to_probe(1, 2));
  answer({{0, "a"}});
  EXPECT_FALSE(roll_call.agrees_to_probe(0, 2));
}

}  // namespace
}  // namespace tcmpi::mpi
