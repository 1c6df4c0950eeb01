// A program writes over its ring. What the parent finds there goes into a summary or not, and
// through a journal. The result must be a recording that the merge can use.
#include "checks/recording_check.hpp"
#include "choices.hpp"
#include "ring/mapping.hpp"
#include "ring/reader.hpp"
#include "ring/writer.hpp"
#include "samples.hpp"
#include "store/rank_file.hpp"
#include "summary/summary.hpp"

namespace tcmpi::fuzz {
namespace {

constexpr std::size_t most_rows_of_a_kind = 40;

void replay(const Recording& recording, ring::Ring& ring) {
  const ring::Producer producer{.ring = &ring, .wake_reader = [] { return false; }};
  ring::Writer writer(producer, 1);
  for (StringId id = 1; id < recording.strings.size(); ++id) {
    writer.append_text(id, std::string_view(recording.strings[id]).substr(0, 24));
  }
  recording.for_each_table([&]<class Row>(const std::vector<Row>& rows) {
    if constexpr (!std::is_same_v<Row, record::Anchor>) {
      for (const Row& row : std::span(rows).first(std::min(rows.size(), most_rows_of_a_kind))) {
        writer.append(row);
      }
    }
  });
  ring.slots_used = 1;
  ring.slots[0].taken = 1;
}

void write_over(Choices& choose, void* place, std::size_t size) {
  std::string bytes(static_cast<const char*>(place), size);
  choose.damage(bytes);
  bytes.copy(static_cast<char*>(place), bytes.size());
}

void write_over(Choices& choose, ring::Ring& ring, std::size_t blocks) {
  const std::size_t block = choose.below(blocks);
  switch (choose.below(8)) {
    case 0:
      return write_over(choose, &ring.headers[block], 16);
    case 1:
      return write_over(choose, ring.slots.data(), sizeof(ring::ThreadSlot));
    case 2:
      return write_over(choose, &ring.next_sequence, 40);
    default:
      write_over(choose, ring.blocks[block].data(),
                 std::min<std::size_t>(ring.headers[block].committed, ring::block_size));
  }
}

void run(Choices choose) {
  const Recording& sample = choose.one_of(sample_recordings());
  const std::vector<record::Anchor>& anchors = sample.rows<record::Anchor>();
  const bool summarises = choose.below(2) == 0;
  const ring::Mapping ring = ring::create_ring().ring;
  replay(sample, *ring);
  const std::size_t blocks = ring->next_sequence;
  while (choose.remain()) write_over(choose, *ring, blocks);

  const std::filesystem::path path = free_path();
  {
    store::JournalWriter journal(path);
    summary::Summary summary(sample.info.pid, anchors.front().ticks);
    const auto take = [&](const record::Batch& batch) {
      summarises ? summary.add(batch) : journal.append(batch);
    };
    record::Batch own;
    for (const record::Anchor& anchor : anchors) own.add(anchor);
    take(own);
    ring::Reader reader(*ring);
    reader.drain(take);
    take(reader.unfinished(anchors.back().ticks));
    if (summarises) journal.append(summary.snapshot(anchors.back().ticks, true));
    RankInfo info = sample.info;
    info.summary = summarises ? 1 : 0;
    info.dropped_events = static_cast<std::int64_t>(ring->dropped.load());
    info.first_drop = raw(ring->first_drop.load());
    journal.append(info);
  }
  const bool is_lost = is_refused(path, [&] {
    Recording recording = store::read_journal(store::JournalReader(path));
    checks::screen(path, recording);
  });
  require(!is_lost, "a rank keeps its file, whatever it does to its ring");
}

}  // namespace
}  // namespace tcmpi::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tcmpi::fuzz::run({data, size});
  return 0;
}
