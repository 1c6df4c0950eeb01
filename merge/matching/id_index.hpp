#pragma once

#include <functional>

#include "base/sorting.hpp"
#include "timeline/rows.hpp"

namespace tcmpi::matching {

/// From the ids in one rank's records to rows. Ids rise in small steps, and are asked for in
/// nearly that order, so each search starts where the last one ended.
class IdIndex {
 public:
  void reserve(std::size_t ids) { entries_.reserve(ids); }
  void add(std::uint64_t id, timeline::RowId row) { entries_.push_back({id, row}); }

  /// After the last add(). Of equal ids the first counts.
  void close() {
    sort_mostly_sorted(entries_, [](const Entry& a, const Entry& b) { return a.id < b.id; });
    const auto same = [](const Entry& a, const Entry& b) { return a.id == b.id; };
    entries_.erase(std::unique(entries_.begin(), entries_.end(), same), entries_.end());
  }

  [[nodiscard]] timeline::RowId find(std::uint64_t id) const {
    if (entries_.empty()) return timeline::no_row;
    // No two are equal, so it is no more entries away than it differs by.
    const std::uint64_t here = entries_[last_].id;
    const std::size_t farthest =
        id >= here ? last_ + std::min<std::uint64_t>(id - here, entries_.size() - 1 - last_)
                   : last_ - std::min<std::uint64_t>(here - id, last_);
    if (entries_[farthest].id == id) {
      last_ = farthest;
    } else {
      const auto [low, high] = std::minmax(last_, farthest);
      last_ = std::ranges::lower_bound(&entries_[low], &entries_[high], id, {}, &Entry::id) -
              entries_.data();
    }
    return entries_[last_].id == id ? entries_[last_].row : timeline::no_row;
  }

 private:
  struct Entry {
    std::uint64_t id;
    timeline::RowId row;
  };

  std::vector<Entry> entries_;
  mutable std::size_t last_ = 0;
};

}  // namespace tcmpi::matching
