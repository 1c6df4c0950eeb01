#include "exports/communicators.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace tcmpi::exports {
namespace {

/// The timeline does not say which it is, but its duplicates are all made after it.
RowId find_world(const Excerpt& excerpt) {
  const auto& communicators = excerpt.rows<timeline::Communicator>();
  if (communicators.empty()) return no_row;
  const auto is_out_of_place = [](const timeline::Member& member) {
    return member.communicator == 0 && member.position != member.rank;
  };
  const bool fits = communicators[0].inter == 0 &&
                    communicators[0].size == std::ssize(excerpt.rows<timeline::Process>()) &&
                    std::ranges::none_of(excerpt.rows<timeline::Member>(), is_out_of_place);
  return fits ? 0 : no_row;
}

}  // namespace

Communicators::Communicators(const Excerpt& excerpt)
    : first_(excerpt.rows<timeline::Communicator>().size() + 1), world_(find_world(excerpt)) {
  std::vector<timeline::Member> rows;
  for (const timeline::Member& row : excerpt.rows<timeline::Member>()) {
    if (row.communicator != no_row && excerpt.has_rank(row.rank)) rows.push_back(row);
  }
  std::ranges::sort(rows, {}, [](const timeline::Member& row) {
    return std::tuple(row.communicator, row.position, row.leader, row.rank);
  });
  const timeline::Member* first = nullptr;
  std::array<std::uint32_t, 2> sizes{};
  for (const timeline::Member& row : rows) {
    if (first == nullptr || first->communicator != row.communicator) {
      first = &row;
      sizes = {};
    }
    const bool inter = excerpt.rows<timeline::Communicator>()[row.communicator].inter != 0;
    const std::uint32_t group = inter && row.leader != first->leader ? 1 : 0;
    members_.push_back({row.communicator, row.rank, {group, sizes[group]++}});
    ++first_[row.communicator + 1];
  }
  std::partial_sum(first_.begin(), first_.end(), first_.begin());
  std::ranges::sort(members_, {},
                    [](const Member& one) { return std::pair(one.communicator, one.rank); });
}

std::span<const Communicators::Member> Communicators::members_of(RowId communicator) const {
  if (communicator == no_row) return {};
  return {members_.data() + first_[communicator], members_.data() + first_[communicator + 1]};
}

std::optional<Communicators::Seat> Communicators::seat_of(RowId communicator, Rank rank) const {
  const std::span<const Member> members = members_of(communicator);
  const auto found = std::ranges::lower_bound(members, rank, {}, &Member::rank);
  if (found == members.end() || found->rank != rank) return std::nullopt;
  return found->seat;
}

std::size_t Communicators::size_of(RowId communicator) const {
  return members_of(communicator).size();
}

std::array<std::vector<Rank>, 2> Communicators::groups_of(RowId communicator) const {
  std::array<std::vector<Rank>, 2> groups;
  for (const Member& member : members_of(communicator)) groups[member.seat.group].emplace_back();
  for (const Member& member : members_of(communicator)) {
    groups[member.seat.group][member.seat.position] = member.rank;
  }
  return groups;
}

std::string Communicators::name_of(RowId communicator) const {
  if (communicator == no_row) return "unknown";
  return communicator == world_ ? "MPI_COMM_WORLD" : fmt::format("communicator {}", communicator);
}

}  // namespace tcmpi::exports
