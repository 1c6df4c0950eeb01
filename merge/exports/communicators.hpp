#pragma once

#include <array>
#include <optional>
#include <span>

#include "exports/excerpt.hpp"

namespace tcmpi::exports {

/// MPI's communicators, less the ranks that are not exported. The others close up.
class Communicators {
 public:
  struct Seat {
    std::uint32_t group;  ///< 1 for the second group of an inter-communicator
    std::uint32_t position;
  };

  explicit Communicators(const Excerpt& excerpt);

  /// Nothing for a rank that is no member, or is not exported.
  [[nodiscard]] std::optional<Seat> seat_of(RowId communicator, Rank rank) const;
  [[nodiscard]] std::size_t size_of(RowId communicator) const;

  /// Each by position.
  [[nodiscard]] std::array<std::vector<Rank>, 2> groups_of(RowId communicator) const;

  [[nodiscard]] std::string name_of(RowId communicator) const;

 private:
  struct Member {
    RowId communicator;
    Rank rank;
    Seat seat;
  };

  [[nodiscard]] std::span<const Member> members_of(RowId communicator) const;

  std::vector<Member> members_;     ///< by communicator and rank
  std::vector<std::size_t> first_;  ///< of each communicator's members, and their end
  RowId world_ = no_row;
};

}  // namespace tcmpi::exports
