#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "paging/free_ranges.hpp"
#include "paging/scratch.hpp"

namespace tcmpi::paging {

/// Hands out a fixed amount of plain memory, and beyond that the mappings of scratch files, which
/// the kernel can write out and take back at any time.
class Heap {
 public:
  /// Smaller blocks come from slabs, each of which holds one size.
  static constexpr std::size_t smallest_block = 4096;

  Heap(std::size_t plain_bytes, Scratch scratch);
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  ~Heap();

  /// Null where there is no room. What this itself takes from operator new must not come from here.
  void* allocate(std::size_t size);
  void release(void* block);

  [[nodiscard]] bool owns(const void* block) const {
    return reinterpret_cast<std::uintptr_t>(block) - reinterpret_cast<std::uintptr_t>(base_) <
           size_;
  }

  [[nodiscard]] bool uses_files() const { return uses_files_.load(std::memory_order_relaxed); }

  /// These take the files' pages out of the process. They come back, unchanged, when touched.
  void let_go_of_tables() { let_go_of(large); }
  void let_go_of_small_blocks() {
    let_go_of(medium);
    let_go_of(slabs);
  }

 private:
  /// Large tables are read in order, so large pages serve them. For many small ones that grow side
  /// by side, those would be mostly waste.
  enum Kind : std::uint8_t { plain, large, medium, slabs, kinds };

  struct Region {
    std::byte* base = nullptr;
    std::size_t room = 0;
    FreeRanges ranges;
    std::atomic<std::size_t> mapped = 0;
  };

  static constexpr std::size_t grain = 16;

  void let_go_of(Kind kind);
  void* take(Kind kind, std::size_t size);
  bool extend(Kind kind, std::size_t size);
  void* take_from_slab(std::size_t size);

  std::byte* base_ = nullptr;
  std::size_t size_ = 0;
  Scratch scratch_;
  std::mutex mutex_;
  std::array<Region, kinds> regions_;
  std::array<void*, smallest_block / grain + 1> free_in_slabs_{};
  std::atomic<bool> uses_files_ = false;
};

}  // namespace tcmpi::paging
