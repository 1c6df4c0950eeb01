#include "paging/heap.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstring>

namespace tcmpi::paging {
namespace {

constexpr std::size_t huge_page = 2 << 20;
constexpr std::size_t cache_line = 64;
constexpr std::size_t slab_size = 64 << 10;
constexpr std::size_t smallest_large = 4 << 20;
constexpr std::size_t smallest_file = 16 << 20;
constexpr std::size_t most_addresses = std::size_t{16} << 40;

constexpr std::size_t round_up(std::size_t size, std::size_t step) {
  return (size + step - 1) / step * step;
}

/// `ulimit -v` counts addresses that are only reserved, and the rest of the process needs some.
std::size_t addresses_to_ask_for() {
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  return std::min<std::size_t>(most_addresses, limit.rlim_cur / 2);
}

}  // namespace

Heap::Heap(std::size_t plain_bytes, Scratch scratch) : scratch_(std::move(scratch)) {
  for (size_ = addresses_to_ask_for(); size_ >= 8 * smallest_file; size_ /= 2) {
    void* reserved =
        mmap(nullptr, size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (reserved == MAP_FAILED) continue;
    base_ = static_cast<std::byte*>(reserved);
    break;
  }
  if (base_ == nullptr) {
    size_ = 0;
    return;
  }
  const auto address = reinterpret_cast<std::uintptr_t>(base_);
  std::byte* next = base_ + (round_up(address, huge_page) - address);
  const std::size_t eighth = (size_ - huge_page) / 8;
  const std::array rooms{std::min(plain_bytes, 2 * eighth), 4 * eighth, eighth, eighth};
  for (std::size_t kind = 0; kind < kinds; ++kind) {
    regions_[kind].base = next;
    next += regions_[kind].room = rooms[kind] / huge_page * huge_page;
  }
  Region& own = regions_[plain];
  if (own.room == 0 || mprotect(own.base, own.room, PROT_READ | PROT_WRITE) != 0) return;
  madvise(own.base, own.room, MADV_HUGEPAGE);
  own.ranges.grow(own.room);
}

Heap::~Heap() {
  if (base_ != nullptr) munmap(base_, size_);
}

bool Heap::extend(Kind kind, std::size_t size) {
  Region& region = regions_[kind];
  const std::size_t end = region.ranges.size();
  // In proportion, since a process may have only so many mappings.
  const std::size_t more =
      round_up(std::max({size - region.ranges.free_at_end(), smallest_file, end / 64}), huge_page);
  if (more > region.room - end || !scratch_.map(region.base + end, more)) return false;
  madvise(region.base + end, more, kind == large ? MADV_HUGEPAGE : MADV_RANDOM);
  region.ranges.grow(more);
  region.mapped = region.ranges.size();
  uses_files_ = true;
  return true;
}

void* Heap::take(Kind kind, std::size_t size) {
  Region& region = regions_[kind];
  auto offset = region.ranges.take(size);
  if (!offset && kind != plain && extend(kind, size)) offset = region.ranges.take(size);
  return offset ? region.base + *offset : nullptr;
}

/// A slab begins with the size of its blocks, and a free block with the address of the next.
void* Heap::take_from_slab(std::size_t size) {
  void*& first_free = free_in_slabs_[size / grain];
  if (first_free == nullptr) {
    auto* slab = static_cast<std::byte*>(take(slabs, slab_size));
    if (slab == nullptr) return nullptr;
    std::memcpy(slab, &size, sizeof size);
    for (std::size_t end = slab_size; end >= grain + size; end -= size) {
      std::memcpy(slab + end - size, &first_free, sizeof first_free);
      first_free = slab + end - size;
    }
  }
  void* block = first_free;
  std::memcpy(&first_free, block, sizeof first_free);
  return block;
}

void* Heap::allocate(std::size_t size) {
  if (size >= size_) return nullptr;
  const std::lock_guard lock(mutex_);
  if (size < smallest_block) return take_from_slab(round_up(std::max(size, grain), grain));
  size = round_up(size, cache_line);
  // Tables leave some plain memory to the tasks' buffers, which are used again and again.
  const FreeRanges& own = regions_[plain].ranges;
  const bool is_table = size > own.size() / 16;
  if (!is_table || own.used() + size <= own.size() / 4 * 3) {
    if (void* block = take(plain, size)) return block;
  }
  return take(size >= smallest_large ? large : medium, size);
}

void Heap::release(void* block) {
  const std::lock_guard lock(mutex_);
  auto* bytes = static_cast<std::byte*>(block);
  std::size_t kind = slabs;
  while (bytes < regions_[kind].base) --kind;
  const auto offset = static_cast<std::size_t>(bytes - regions_[kind].base);
  if (kind != slabs) return regions_[kind].ranges.give_back(offset);
  std::size_t size = 0;
  std::memcpy(&size, bytes - offset % slab_size, sizeof size);
  std::memcpy(block, &free_in_slabs_[size / grain], sizeof block);
  free_in_slabs_[size / grain] = block;
}

void Heap::let_go_of(Kind kind) {
  const std::size_t mapped = regions_[kind].mapped;
  if (mapped > 0) madvise(regions_[kind].base, mapped, MADV_DONTNEED);
}

}  // namespace tcmpi::paging
