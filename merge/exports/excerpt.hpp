#pragma once

#include "analyses/scope.hpp"

namespace tcmpi::exports {

using timeline::no_row;
using timeline::RowId;

/// The ranks and the stretch of time that are exported.
class Excerpt {
 public:
  /// Throws where the selection lies outside the run, or holds no event.
  Excerpt(const timeline::Timeline& timeline, const analyses::Selection& selection);

  [[nodiscard]] const timeline::Timeline& timeline() const { return scope_.timeline(); }

  template <class Row>
  [[nodiscard]] const std::vector<Row>& rows() const {
    return scope_.rows<Row>();
  }

  template <class Row>
  [[nodiscard]] RowId id_of(const Row& row) const {
    return &row - rows<Row>().data();
  }

  /// It has no end unless the user chose times.
  [[nodiscard]] Interval window() const { return window_; }

  /// The chosen ranks that recorded events, in their order.
  [[nodiscard]] const std::vector<Rank>& ranks() const { return ranks_; }
  [[nodiscard]] bool has_rank(Rank rank) const { return rank >= 0 && places_[rank] >= 0; }
  /// Among ranks().
  [[nodiscard]] std::uint32_t place_of(Rank rank) const { return places_[rank]; }

  /// Whether any part of it is exported.
  template <class Row>
  [[nodiscard]] bool has(const Row& row) const {
    if constexpr (std::is_same_v<Row, timeline::Migration>) {
      if (is_untimed(row)) return false;
    }
    return has_rank(row.rank) && row.start < window_.end &&
           (row.start >= window_.start || end_of(row) > window_.start);
  }

  [[nodiscard]] std::uint64_t count_untimed_migrations() const;

 private:
  [[nodiscard]] bool is_untimed(const timeline::Migration& migration) const;

  analyses::Scope scope_;
  Interval window_{0, INT64_MAX};
  std::vector<Rank> ranks_;
  std::vector<std::int32_t> places_;
};

}  // namespace tcmpi::exports
