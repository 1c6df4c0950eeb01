#pragma once

#include <cstdint>
#include <vector>

#include "timeline/rows.hpp"

namespace tcmpi::graph {

/// For each row of a table, the rows of other tables that have a role in it. All lists share one
/// array, so that they stay together in memory.
template <class Role>
class Links {
 public:
  explicit Links(std::size_t rows) : heads_(rows, none) {}

  void add(timeline::RowId row, Role role, timeline::RowId other) {
    links_.push_back({heads_[row], static_cast<std::uint32_t>(other), role});
    heads_[row] = links_.size() - 1;
  }

  [[nodiscard]] bool has_any(timeline::RowId row) const { return heads_[row] != none; }

  /// Calls `visit(role, other)`, for the last that was added first.
  template <class Visit>
  void for_each(timeline::RowId row, Visit visit) const {
    for (std::uint32_t at = heads_[row]; at != none; at = links_[at].next) {
      visit(links_[at].role, static_cast<timeline::RowId>(links_[at].other));
    }
  }

  void reserve(std::size_t links) { links_.reserve(links); }

 private:
  static constexpr std::uint32_t none = UINT32_MAX;

  struct Link {
    std::uint32_t next;
    std::uint32_t other;
    Role role;
  };

  std::vector<std::uint32_t> heads_;
  std::vector<Link> links_;
};

}  // namespace tcmpi::graph
