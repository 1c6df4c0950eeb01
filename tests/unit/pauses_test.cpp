#include <gtest/gtest.h>

#include "collectors/cupti/pause_filter.hpp"
#include "synthetic_run.hpp"

namespace tcmpi::test {
namespace {

using record::Direction;
using record::Hold;
using timeline::Message;
using timeline::MessageState;

void pause(SyntheticRank& rank, Hold hold, Nanos start, Nanos end = 0) {
  rank.add(record::HoldChange{rank.at(start), hold, 1});
  if (end != 0) rank.add(record::HoldChange{rank.at(end), hold, 0});
}

TEST(Pauses, LeaveLaterMessagesInTheirPlaces) {
  SyntheticRun run(2);
  run[0].skip(Direction::send, 1, 2);
  run[0].send(1, 30, 31);
  for (const Nanos time : {10, 20, 40}) run[1].receive(0, time - 1, time);
  const auto messages = run.timeline(100).rows<Message>();
  ASSERT_EQ(messages.size(), 3);
  EXPECT_EQ(messages[0].state, MessageState::send_unrecorded);
  EXPECT_EQ(messages[1].state, MessageState::send_unrecorded);
  EXPECT_EQ(messages[2].state, MessageState::matched);
  EXPECT_EQ(messages[2].duration, 10);
}

TEST(Pauses, ExcuseNoMessageThatWasReallyNeverReceived) {
  SyntheticRun run(2);
  run[0].send(1, 10, 11);
  run[0].send(1, 20, 21);
  pause(run[1], Hold::program, 5);
  run[1].skip(Direction::receive, 0, 1);
  const tables::Report report = run.report(100);
  EXPECT_EQ(integer(report, "run", 0, "messages_with_one_end"), 1);
  EXPECT_EQ(integer(report, "messages", 0, "unmatched"), 1);
}

TEST(Pauses, ByOptionsCutAllRanksAtTheSameMoments) {
  SyntheticRun run(2);
  pause(run[0], Hold::delay, -ms, 10 * ms);
  pause(run[1], Hold::delay, -ms, 20 * ms);
  pause(run[0], Hold::size, 60 * ms);
  const tables::Report report = run.report(100 * ms);
  EXPECT_EQ(integer(report, "run", 0, "elapsed_ns"), 40 * ms);
  EXPECT_EQ(share(report, "efficiency", 0, "load_balance"), 1);
}

TEST(Pauses, ByTheProgramKeepEachRanksWholeRegion) {
  SyntheticRun run(2);
  pause(run[0], Hold::program, 20 * ms, 50 * ms);
  pause(run[1], Hold::program, 40 * ms, 50 * ms);
  const tables::Report report = run.report(60 * ms);
  EXPECT_EQ(integer(report, "run", 0, "elapsed_ns"), 50 * ms);
  EXPECT_EQ(integer(report, "ranks", 0, "useful_ns"), 30 * ms);
  EXPECT_EQ(integer(report, "ranks", 0, "paused_ns"), 20 * ms);
  EXPECT_EQ(integer(report, "ranks", 1, "useful_ns"), 50 * ms);
}

TEST(PauseFilter, KeepsWhatRanOrWasLaunchedWhileRecording) {
  cupti::PauseFilter filter;
  filter.add(
      {{Ticks{0}, Hold::range, 1}, {Ticks{200}, Hold::range, 1}, {Ticks{100}, Hold::range, 0}});
  const auto call = [&](std::int64_t start, record::Correlation id) {
    return filter.keeps({.start = Ticks{start}, .duration = Ticks{5}, .correlation = id});
  };
  EXPECT_FALSE(call(50, 1));
  EXPECT_TRUE(call(150, 3));
  EXPECT_TRUE(call(110, 2));
  EXPECT_FALSE(call(210, 4));
  EXPECT_FALSE(filter.keeps(Ticks{60}, Ticks{10}, 1));
  EXPECT_TRUE(filter.keeps(Ticks{60}, Ticks{50}, 1));
  EXPECT_TRUE(filter.keeps(Ticks{300}, Ticks{10}, 2));
  EXPECT_FALSE(filter.keeps(Ticks{310}, Ticks{10}, 4));
}

}  // namespace
}  // namespace tcmpi::test
