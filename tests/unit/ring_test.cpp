#include <gtest/gtest.h>

#include <map>
#include <thread>

#include "ring/mapping.hpp"
#include "ring/reader.hpp"
#include "ring/writer.hpp"

namespace tcmpi::ring {
namespace {

using record::Gap;
using record::MpiCall;

constexpr std::uint64_t calls_per_ring = block_count * (block_size / (1 + sizeof(MpiCall)));

template <class Record>
void unpack(const record::Batch& batch, std::vector<Record>& records) {
  for (const Record& record : batch.rows<Record>()) records.push_back(record);
}

class Rings : public testing::Test {
 protected:
  void drain() {
    reader.drain([&](const record::Batch& batch) {
      unpack(batch, calls);
      unpack(batch, gaps);
      strings.insert(batch.strings.begin(), batch.strings.end());
    });
  }

  Mapping ring = create_ring().ring;
  Producer producer{ring.get(), TickSource::monotonic, 60 * second, [] { return true; }};
  Reader reader{*ring};
  std::vector<MpiCall> calls;
  std::vector<Gap> gaps;
  std::map<StringId, std::string> strings;
};

TEST_F(Rings, DeliverEachThreadsRecordsOnceAndInOrder) {
  constexpr ThreadId threads = 4;
  constexpr std::uint64_t each = calls_per_ring;
  std::atomic<ThreadId> finished = 0;
  std::vector<std::jthread> team;
  for (ThreadId thread = 0; thread < threads; ++thread) {
    team.emplace_back([&, thread] {
      Writer writer(producer, thread);
      for (std::uint64_t id = 0; id < each; ++id) {
        writer.append(MpiCall{.id = id, .thread = thread});
      }
      ++finished;
    });
  }
  std::vector<std::uint64_t> next(threads);
  for (bool last = false; !last; calls.clear()) {
    last = finished == threads;
    drain();
    for (const MpiCall& call : calls) ASSERT_EQ(call.id, next[call.thread]++);
  }
  EXPECT_EQ(next, std::vector(threads, each));
  EXPECT_EQ(ring->dropped, 0);
}

TEST_F(Rings, DropAndCountAfterABoundedWaitAndThenResume) {
  producer.patience = millisecond;
  Writer writer(producer, 1);
  for (std::uint64_t id = 0; id < calls_per_ring + 1000; ++id) writer.append(MpiCall{.id = id});
  EXPECT_EQ(ring->dropped, 1000);
  drain();
  writer.append(MpiCall{});
  drain();
  EXPECT_EQ(calls.size(), calls_per_ring + 1);
  ASSERT_EQ(gaps.size(), 1);
  EXPECT_EQ(gaps[0].lost, 1000);
  EXPECT_EQ(gaps[0].start, ring->first_drop.load());
}

TEST_F(Rings, RecordAWaitThatPaidOffAsAStall) {
  Writer writer(producer, 1);
  for (std::uint64_t id = 0; id < calls_per_ring; ++id) writer.append(MpiCall{});
  producer.wake_reader = [&] {
    drain();
    return true;
  };
  writer.append(MpiCall{});
  drain();
  ASSERT_EQ(gaps.size(), 1);
  EXPECT_EQ(gaps[0].cause, record::GapCause::stall);
  EXPECT_EQ(calls.size(), calls_per_ring + 1);
}

TEST_F(Rings, CutOverlongText) {
  Writer writer(producer, 1);
  writer.append_text(1, "short");
  writer.append_text(2, std::string(100'000, 'x'));
  drain();
  EXPECT_EQ(strings[1], "short");
  EXPECT_EQ(strings[2], std::string(longest_text, 'x'));
}

TEST_F(Rings, ThatTheProgramWroteOverCountAsALoss) {
  Writer writer(producer, 1);
  writer.append(MpiCall{});
  ring->blocks[0][0] = std::byte{200};
  drain();
  ring->headers[0].committed = UINT32_MAX;
  drain();
  EXPECT_TRUE(calls.empty());
  EXPECT_EQ(ring->dropped, 2);
}

TEST_F(Rings, CountAHeaderThatWasWrittenOverOnceAndKeepItsRecords) {
  Writer writer(producer, 1);
  writer.append(MpiCall{});
  ring->headers[0].sequence = UINT64_MAX;
  drain();
  drain();
  EXPECT_EQ(calls.size(), 1);
  EXPECT_EQ(ring->dropped, 1);
}

TEST_F(Rings, DoNotTakeZerosForAnchors) {
  Writer writer(producer, 1);
  for (std::size_t call = 0; call < 1 + sizeof(record::Anchor); ++call) writer.append(MpiCall{});
  ring->blocks[0].fill(std::byte{});
  reader.drain([](const record::Batch& batch) { EXPECT_EQ(batch.bytes(), 0); });
  EXPECT_EQ(ring->dropped, 1);
}

}  // namespace
}  // namespace tcmpi::ring
