#include <gtest/gtest.h>

#include "synthetic_run.hpp"

namespace tcmpi::test {
namespace {

using timeline::CollectiveState;
using timeline::Message;
using timeline::MessageState;
using States = std::vector<MessageState>;

States states(const timeline::Timeline& timeline) {
  States all;
  for (const Message& message : timeline.rows<Message>()) all.push_back(message.state);
  return all;
}

constexpr auto matched = MessageState::matched;
constexpr auto only_sent = MessageState::only_sent;
constexpr auto only_received = MessageState::only_received;

TEST(Messages, MeetReceivesInTheOrderOfPosting) {
  SyntheticRun run(2);
  run[0].send(1, 10, 11);
  run[0].send(1, 20, 21);
  const auto early = run[1].post_receive(any_rank, record::any_tag, 1);
  const auto late = run[1].post_receive(0, 0, 2);
  run[1].wait(late, 0, 30, 40);
  run[1].wait(early, 0, 50, 60);
  const auto messages = run.timeline(100).rows<Message>();
  EXPECT_EQ(messages.at(0).duration, 50);
  EXPECT_EQ(messages.at(1).duration, 20);
}

TEST(Messages, AReceiveThatNeverEndedKeepsItsPlace) {
  SyntheticRun run(2);
  run[0].send(1, 10, 11, 1);
  run[0].send(1, 20, 21, 2);
  run[1].post_receive(0, 0, 1);
  run[1].receive(0, 2, 30, 2);
  run[1].post_receive(0, 0, 40);  // and this one is no message
  EXPECT_EQ(states(run.timeline(100)), (States{matched, matched}));
}

TEST(Messages, AWildcardThatNeverEndedCastsDoubtOnlyWhereItFits) {
  SyntheticRun run(2);
  run[1].post_receive(any_rank, 5, 1);
  run[0].send(1, 10, 11, 8, 5);
  run[0].send(1, 20, 21, 8, 5);
  run[1].receive(0, 2, 30, 8, 5);
  run[0].send(1, 40, 41, 8, 6);
  run[1].receive(0, 35, 50, 8, 6);
  EXPECT_EQ(states(run.timeline(100)), (States{only_sent, only_sent, only_received, matched}));
}

TEST(Messages, AreNotMatchedAfterALoss) {
  SyntheticRun run(2);
  run[0].send(1, 10, 11);
  run[0].recording.info.dropped_events = 2;  // the send at 30
  run[0].recording.info.first_drop = raw(run[0].at(30));
  run[0].send(1, 50, 51);
  for (const Nanos time : {20, 40, 60}) run[1].receive(0, time - 1, time);
  const auto timeline = run.timeline(100);
  EXPECT_EQ(states(timeline), (States{matched, only_received, only_sent, only_received}));
  EXPECT_EQ(timeline.info.complete, 0);
}

TEST(Messages, OfDifferentSizesAreNotTakenForEachOther) {
  SyntheticRun run(2);
  run[0].send(1, 30, 31, 16);
  run[1].receive(0, 1, 20, 4);  // sent where no wrapper saw it
  run[1].receive(0, 21, 40, 16);
  EXPECT_EQ(states(run.timeline(100)), (States{only_received, only_sent, only_received}));
}

TEST(Messages, ThatArriveBeforeTheyLeaveAreCountedNotHidden) {
  SyntheticRun run(2);
  run[0].send(1, 50, 51);
  run[1].receive(0, 1, 20);
  EXPECT_EQ(integer(run.report(100), "messages", 0, "backwards"), 1);
}

TEST(Messages, OfThreadsThatRaceArePairedBySizeAndTime) {
  SyntheticRun run(2);
  run[0].send(1, 15, 16, 4);
  run[0].send(1, 10, 40, 8);  // it returned later, and so was recorded later
  run[0].recording.rows<record::MpiCall>().back().thread = 7;
  run[1].receive(0, 1, 12, 8);
  run[1].receive(0, 13, 20, 4);
  EXPECT_EQ(states(run.timeline(100)), (States{matched, matched}));
}

TEST(Collectives, AreMatchedPartialOrMismatched) {
  SyntheticRun run(2);
  run[0].collective("MPI_Barrier", 10, 20);
  run[1].collective("MPI_Barrier", 15, 20);
  run[0].collective("MPI_Barrier", 30, 40);
  run[1].collective("MPI_Allreduce", 30, 40);
  run[0].collective("MPI_Barrier", 50, 60);
  const auto collectives = run.timeline(100).rows<timeline::Collective>();
  ASSERT_EQ(collectives.size(), 3);
  EXPECT_EQ(collectives[0].state, CollectiveState::matched);
  EXPECT_EQ(collectives[1].state, CollectiveState::mismatched);
  EXPECT_EQ(collectives[2].state, CollectiveState::partial);
}

}  // namespace
}  // namespace tcmpi::test
