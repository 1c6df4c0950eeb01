#include "ring/reader.hpp"

#include <algorithm>
#include <cstring>

#include "ring/writer.hpp"

namespace tcmpi::ring {
namespace {

// Small enough to stay in the cache between parsing and encoding.
constexpr std::size_t batch_bytes = 256UL * 1024;

// Only the parent takes anchors. In a block, this tag is a zero that was written over a record.
constexpr std::size_t anchor_tag = record::All::index_of<record::Anchor>();

}  // namespace

void Reader::drain(const Deliver& deliver) {
  // A block claimed during the scan could be seen while its thread's previous one was missed.
  const std::uint64_t horizon = ring_.next_sequence.load();
  std::vector<std::pair<std::uint64_t, std::size_t>> blocks;
  for (std::size_t index = 0; index < block_count; ++index) {
    const BlockHeader& header = ring_.headers[index];
    const BlockState state = header.state.load(std::memory_order_acquire);
    if (state == BlockState::free || state == BlockState::claimed) continue;
    const std::uint64_t sequence = header.sequence;
    const bool overwritten = state > BlockState::sealed || sequence >= ring_.next_sequence.load();
    if (overwritten && !overwritten_[index]) count_dropped(ring_, Ticks{1});
    overwritten_[index] = overwritten;
    if (overwritten || sequence < horizon) blocks.emplace_back(sequence, index);
  }
  std::sort(blocks.begin(), blocks.end());
  for (const auto& block : blocks) {
    read_block(block.second);
    if (batch_.bytes() >= batch_bytes || &block == &blocks.back()) {
      deliver(batch_);
      batch_.clear();
    }
  }
}

void Reader::read_block(std::size_t index) {
  BlockHeader& header = ring_.headers[index];
  const bool sealed = header.state.load(std::memory_order_acquire) == BlockState::sealed;
  const std::uint32_t committed = header.committed.load(std::memory_order_acquire);
  std::uint32_t& consumed = consumed_[index];
  if (committed != consumed) {
    const bool sane = consumed < committed && committed <= block_size;
    if (!sane || !parse(std::span(ring_.blocks[index]).subspan(consumed, committed - consumed))) {
      count_dropped(ring_, Ticks{1});  // how many and when is unknown, so trust no time
    }
    consumed = committed;
  }
  if (sealed) {
    consumed = 0;
    overwritten_[index] = false;
    header.state.store(BlockState::free, std::memory_order_release);
    ring_.sealed_blocks.fetch_sub(1);
  }
}

bool Reader::parse(std::span<const std::byte> bytes) {
  // A copy of fixed length is much the quickest, and most rows are no longer than this.
  constexpr std::size_t usual_row = 64;
  std::array<std::byte*, record::All::count> ends{};
  const std::byte* next = bytes.data();
  const std::byte* const last = next + bytes.size();
  while (next != nullptr && next != last) {
    const auto tag = static_cast<std::uint8_t>(*next++);
    const auto left = static_cast<std::size_t>(last - next);
    if (tag == anchor_tag || tag >= ends.size()) {
      next = tag == text_tag ? parse_text({next, left}) : nullptr;
      continue;
    }
    const std::size_t size = record::All::row_sizes[tag];
    std::byte*& end = ends[tag];
    if (end == nullptr) end = batch_.tables[tag].room_for(left + usual_row);
    if (size <= usual_row && left >= usual_row) [[likely]] {
      std::memcpy(end, next, usual_row);
    } else if (size <= left) {
      std::memcpy(end, next, size);
    } else {
      next = nullptr;
      break;
    }
    end += size;
    next += size;
  }
  for (std::size_t tag = 0; tag < ends.size(); ++tag) {
    if (ends[tag] != nullptr) batch_.tables[tag].fill_to(ends[tag]);
  }
  return next != nullptr;
}

const std::byte* Reader::parse_text(std::span<const std::byte> bytes) {
  TextHeader text{};
  if (bytes.size() < sizeof text) return nullptr;
  std::memcpy(&text, bytes.data(), sizeof text);
  bytes = bytes.subspan(sizeof text);
  if (bytes.size() < text.length) return nullptr;
  batch_.strings.emplace_back(
      text.id, std::string(reinterpret_cast<const char*>(bytes.data()), text.length));
  return bytes.data() + text.length;
}

record::Batch Reader::unfinished(Ticks end) const {
  record::Batch batch;
  const std::size_t used = std::min<std::size_t>(ring_.slots_used.load(), slot_count);
  for (const ThreadSlot& slot : std::span(ring_.slots).first(used)) {
    if (slot.taken.load(std::memory_order_acquire) == 0) continue;
    for (const record::MpiPoll& fold : slot.folds) {
      if (fold.calls > 0) batch.add(fold);
    }
    if (const OpenCall call = slot.open_call; call.function != 0) {
      const bool began = call.start >= Ticks{} && call.start < end;
      batch.add(record::MpiCall{.start = call.start,
                                .duration = began ? end - call.start : Ticks{},
                                .id = call.id,
                                .site = call.site,
                                .function = call.function,
                                .thread = slot.thread,
                                .ending = record::CallEnd::never_returned});
    }
  }
  return batch;
}

}  // namespace tcmpi::ring
