#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>

namespace tcmpi::paging {

/// Which offsets of a growing space are in use. A request gets the smallest free range that fits.
class FreeRanges {
 public:
  std::optional<std::size_t> take(std::size_t size);
  void give_back(std::size_t offset);

  /// Adds free room at the end.
  void grow(std::size_t size);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t used() const { return used_; }
  [[nodiscard]] std::size_t free_at_end() const;

 private:
  using ByOffset = std::map<std::size_t, std::size_t>;

  void add_free(std::size_t offset, std::size_t size);
  void remove_free(ByOffset::iterator range);

  ByOffset taken_;
  ByOffset free_;
  std::set<std::pair<std::size_t, std::size_t>> free_by_size_;
  std::size_t size_ = 0;
  std::size_t used_ = 0;
};

}  // namespace tcmpi::paging
