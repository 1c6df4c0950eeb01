#include "paging/free_ranges.hpp"

namespace tcmpi::paging {

std::optional<std::size_t> FreeRanges::take(std::size_t size) {
  const auto fitting = free_by_size_.lower_bound({size, 0});
  if (fitting == free_by_size_.end()) return std::nullopt;
  const auto [room, offset] = *fitting;
  remove_free(free_.find(offset));
  if (room > size) add_free(offset + size, room - size);
  taken_.emplace(offset, size);
  used_ += size;
  return offset;
}

void FreeRanges::give_back(std::size_t offset) {
  const std::size_t size = taken_.extract(offset).mapped();
  used_ -= size;
  add_free(offset, size);
}

void FreeRanges::grow(std::size_t size) {
  add_free(size_, size);
  size_ += size;
}

std::size_t FreeRanges::free_at_end() const {
  if (free_.empty()) return 0;
  const auto [offset, size] = *free_.rbegin();
  return offset + size == size_ ? size : 0;
}

void FreeRanges::add_free(std::size_t offset, std::size_t size) {
  if (const auto after = free_.find(offset + size); after != free_.end()) {
    size += after->second;
    remove_free(after);
  }
  if (auto before = free_.lower_bound(offset);
      before != free_.begin() && (--before)->first + before->second == offset) {
    offset = before->first;
    size += before->second;
    remove_free(before);
  }
  free_.emplace(offset, size);
  free_by_size_.emplace(size, offset);
}

void FreeRanges::remove_free(ByOffset::iterator range) {
  free_by_size_.erase({range->second, range->first});
  free_.erase(range);
}

}  // namespace tcmpi::paging
