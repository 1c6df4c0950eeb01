#include "ring/writer.hpp"

#include <unistd.h>

#include "base/posix.hpp"

namespace tcmpi::ring {

void count_dropped(Ring& ring, Ticks when) {
  Ticks never{};
  ring.first_drop.compare_exchange_strong(never, when);
  ring.dropped.fetch_add(1);
}

void Writer::append_text(StringId id, std::string_view text) noexcept {
  text = text.substr(0, longest_text);
  const TextHeader header{id, static_cast<std::uint32_t>(text.size())};
  const std::size_t size = 1 + sizeof header + text.size();
  if (!has_room(size)) return;
  std::byte* place = block_ + used();
  *place = std::byte{text_tag};
  std::memcpy(place + 1, &header, sizeof header);
  std::memcpy(place + 1 + sizeof header, text.data(), text.size());
  header_->committed.fetch_add(size, std::memory_order_release);
}

bool Writer::move_to_free_block(std::size_t size) noexcept {
  const Unnoticed unnoticed;
  seal();
  // A thread that has waited in vain does not wait again until the parent is back.
  const bool dropping = gap_.lost > 0;
  if (!dropping) {
    if (claim_block()) return true;
    gap_.start = read_ticks(producer_.ticks);
  }
  if (!(dropping ? claim_block() : wait_for_block())) {
    count_dropped(*producer_.ring, gap_.start);
    ++gap_.lost;
    return false;
  }
  gap_.duration = read_ticks(producer_.ticks) - gap_.start;
  gap_.thread = thread_;
  gap_.cause = dropping ? record::GapCause::ring_full : record::GapCause::stall;
  put(std::exchange(gap_, {}));
  return used() + size <= block_size;
}

bool Writer::claim_block() noexcept {
  Ring& ring = *producer_.ring;
  if (ring.sealed_blocks.load() >= ring.backlog_limit.load()) return false;
  // Lowest first, so that a quiet program touches few pages.
  for (std::size_t index = 0; index < block_count; ++index) {
    BlockHeader& header = ring.headers[index];
    BlockState expected = BlockState::free;
    if (header.state.load(std::memory_order_relaxed) != expected ||
        !header.state.compare_exchange_strong(expected, BlockState::claimed)) {
      continue;
    }
    header.committed.store(0, std::memory_order_relaxed);
    header.sequence = ring.next_sequence.fetch_add(1);
    header.state.store(BlockState::filling, std::memory_order_release);
    header_ = &header;
    block_ = ring.blocks[index].data();
    return true;
  }
  return false;
}

bool Writer::wait_for_block() noexcept {
  if (producer_.ring->reader_gone.load() != 0 || !producer_.wake_reader()) return false;
  const Nanos deadline = read_clock() + producer_.patience;
  while (!claim_block()) {
    if (read_clock() > deadline) return false;
    usleep(100);
  }
  return true;
}

void Writer::seal() noexcept {
  if (header_ == &no_block_) return;
  const Unnoticed unnoticed;
  const std::uint32_t sealed = producer_.ring->sealed_blocks.fetch_add(1) + 1;
  header_->state.store(BlockState::sealed, std::memory_order_release);
  header_ = &no_block_;
  // Early enough that the parent has drained before the pool is empty.
  if (sealed == (producer_.ring->backlog_limit.load() + 3) / 4) producer_.wake_reader();
}

}  // namespace tcmpi::ring
