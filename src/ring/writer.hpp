#pragma once

#include <cstring>
#include <functional>
#include <string_view>

#include "base/clock.hpp"
#include "ring/layout.hpp"

namespace tcmpi::ring {

/// What all threads of a recorded process share.
struct Producer {
  Ring* ring = nullptr;
  TickSource ticks = TickSource::monotonic;
  Nanos patience = 2 * second;        ///< how long a thread waits for a free block
  std::function<bool()> wake_reader;  ///< false when nobody is there to read
};

/// Counts records that will never reach the ring.
void count_dropped(Ring& ring, Ticks when);

/// One thread's end of the ring. Appending takes no lock, allocation or system call while the
/// parent keeps up.
class Writer {
 public:
  Writer(const Producer& producer, ThreadId thread) : producer_(producer), thread_(thread) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() { seal(); }

  template <class Record>
  [[gnu::always_inline]] void append(const Record& record) noexcept {
    if (has_room(1 + sizeof record)) [[likely]] {
      put(record);
    }
  }

  /// Defines a string. Text beyond longest_text is cut.
  void append_text(StringId id, std::string_view text) noexcept;

 private:
  bool has_room(std::size_t size) noexcept {
    return used_ + size <= block_size || move_to_free_block(size);
  }

  template <class Record>
  [[gnu::always_inline]] void put(const Record& record) noexcept {
    std::byte* place = block_ + used_;
    *place = static_cast<std::byte>(record::All::index_of<Record>());
    record.store_fields(place + 1);
    commit(1 + sizeof record);
  }

  void commit(std::size_t size) noexcept {
    const std::uint32_t used = used_ + size;
    used_ = used;
    header_->committed.store(used, std::memory_order_release);
  }

  bool move_to_free_block(std::size_t size) noexcept;
  bool claim_block() noexcept;
  bool wait_for_block() noexcept;
  void seal() noexcept;

  const Producer& producer_;
  ThreadId thread_;
  BlockHeader* header_ = nullptr;
  std::byte* block_ = nullptr;
  std::uint32_t used_ = block_size;
  record::Gap gap_;  ///< the loss in progress, while `lost` is not 0
};

}  // namespace tcmpi::ring
