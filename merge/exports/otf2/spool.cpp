#include "exports/otf2/spool.hpp"

#include "paging/paging.hpp"

namespace tcmpi::exports::otf2 {
namespace {

constexpr std::size_t block_size = 3800;  // with one more record, a tail still fits into 4 KiB
constexpr std::size_t slab_size = 8 << 20;

void put_varint(std::vector<std::uint8_t>& bytes, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes.push_back(static_cast<std::uint8_t>(value | 0x80));
  bytes.push_back(static_cast<std::uint8_t>(value));
}

std::uint64_t take_varint(const std::uint8_t*& next) {
  std::uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    value |= std::uint64_t{*next & 0x7fU} << shift;
    if (*next++ < 0x80) return value;
  }
}

}  // namespace

void Spool::add(TrackId track, Nanos time, Record record, Numbers numbers) {
  if (track >= queues_.size()) queues_.resize(track + 1);
  Queue& queue = queues_[track];
  put_varint(queue.tail, time - std::exchange(queue.last_time, time));
  put_varint(queue.tail, static_cast<std::uint64_t>(record));
  put_varint(queue.tail, numbers.size());
  for (const std::uint64_t number : numbers) put_varint(queue.tail, number);
  ++queue.count;
  span_ = {std::min(span_.start, time), std::max(span_.end, time)};
  if (queue.tail.size() >= block_size) put_away_tail(queue);
}

void Spool::put_away_tail(Queue& queue) {
  if (slabs_.empty() || slabs_.back().size() + queue.tail.size() > slab_size) {
    slabs_.emplace_back().reserve(slab_size);
  }
  Bytes& slab = slabs_.back();
  slab.insert(slab.end(), queue.tail.begin(), queue.tail.end());
  queue.blocks.emplace_back(std::span(slab).last(queue.tail.size()));
  queue.tail.clear();
}

void Spool::read(TrackId track, const std::function<void(Nanos, Record, Numbers)>& visit) const {
  if (track >= queues_.size()) return;
  Nanos time = 0;
  std::vector<std::uint64_t> numbers;
  const auto read_block = [&](std::span<const std::uint8_t> block) {
    paging::keep_within_limit();
    for (const std::uint8_t* next = block.data(); next != block.data() + block.size();) {
      time += static_cast<Nanos>(take_varint(next));
      const auto record = static_cast<Record>(take_varint(next));
      numbers.resize(take_varint(next));
      for (std::uint64_t& number : numbers) number = take_varint(next);
      visit(time, record, numbers);
    }
  };
  for (const auto& block : queues_[track].blocks) read_block(block);
  read_block(queues_[track].tail);
}

}  // namespace tcmpi::exports::otf2
