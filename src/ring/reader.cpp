#include "ring/reader.hpp"

#include <algorithm>
#include <cstring>

#include "ring/writer.hpp"

namespace tcmpi::ring {
namespace {

// Small enough to stay in the cache between parsing and encoding.
constexpr std::size_t batch_bytes = 256UL * 1024;

}  // namespace

void Reader::drain(const Deliver& deliver) {
  // A block claimed during the scan could be seen while its thread's previous one was missed.
  const std::uint64_t horizon = ring_.next_sequence.load();
  std::vector<std::pair<std::uint64_t, std::size_t>> blocks;
  for (std::size_t index = 0; index < block_count; ++index) {
    const BlockHeader& header = ring_.headers[index];
    const BlockState state = header.state.load(std::memory_order_acquire);
    if ((state == BlockState::filling || state == BlockState::sealed) &&
        header.sequence < horizon) {
      blocks.emplace_back(header.sequence, index);
    }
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
    header.state.store(BlockState::free, std::memory_order_release);
    ring_.sealed_blocks.fetch_sub(1);
  }
}

bool Reader::parse(std::span<const std::byte> bytes) {
  const auto& schemas = record::All::schemas();
  while (!bytes.empty()) {
    const auto tag = static_cast<std::uint8_t>(bytes.front());
    bytes = bytes.subspan(1);
    if (tag < schemas.size()) {
      const std::size_t size = schemas[tag].row_size;
      if (bytes.size() < size) return false;
      batch_.rows[tag].insert(batch_.rows[tag].end(), bytes.data(), bytes.data() + size);
      bytes = bytes.subspan(size);
      continue;
    }
    TextHeader text{};
    if (tag != text_tag || bytes.size() < sizeof text) return false;
    std::memcpy(&text, bytes.data(), sizeof text);
    bytes = bytes.subspan(sizeof text);
    if (bytes.size() < text.length) return false;
    batch_.strings.emplace_back(
        text.id, std::string(reinterpret_cast<const char*>(bytes.data()), text.length));
    bytes = bytes.subspan(text.length);
  }
  return true;
}

record::Batch Reader::unfinished(Ticks end) const {
  record::Batch batch;
  for (const ThreadSlot& slot : ring_.slots) {
    if (slot.taken.load(std::memory_order_acquire) == 0) continue;
    for (const record::MpiPoll& fold : slot.folds) {
      if (fold.calls > 0) batch.add(fold);
    }
    if (record::MpiCall call = slot.open_call; call.function != 0) {
      call.duration = std::max(end - call.start, Ticks{0});
      call.ending = record::CallEnd::never_returned;
      batch.add(call);
    }
  }
  return batch;
}

}  // namespace tcmpi::ring
