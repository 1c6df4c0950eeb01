// Every rank knows the members of every communicator, also of those to which it does not belong.
#pragma once

#include <algorithm>
#include <array>

#include "requests.hpp"

/// World ranks, in the order of the communicator.
using Group = std::vector<int>;

inline int position_in(const Group& group, int world_rank) {
  const auto found = std::ranges::find(group, world_rank);
  return found == group.end() ? MPI_UNDEFINED : static_cast<int>(found - group.begin());
}

inline bool in(const Group& group) { return position_in(group, rank) != MPI_UNDEFINED; }

struct Communicator {
  [[nodiscard]] bool inter() const { return !other_group.empty(); }
  [[nodiscard]] bool mine() const { return in(group) || in(other_group); }
  [[nodiscard]] int size() const { return static_cast<int>(group.size()); }

  /// The number by which its peers address this world rank.
  [[nodiscard]] int address(int world_rank) const {
    const int position = position_in(group, world_rank);
    return position != MPI_UNDEFINED ? position : position_in(other_group, world_rank);
  }

  Group group;
  Group other_group{};
  MPI_Comm handle = MPI_COMM_NULL;
};

/// The first is MPI_COMM_WORLD.
inline std::vector<Communicator> communicators;

inline Communicator any_communicator() { return communicators[plan.below(communicators.size())]; }

inline Communicator intra_communicator(int least_size = 1) {
  while (true) {
    Communicator comm = any_communicator();
    if (!comm.inter() && comm.size() >= least_size) return comm;
  }
}

/// Shuffles the members, gives the first `cut` to one part and the rest to the other.
inline std::array<Communicator, 2> split(const Communicator& parent, int cut) {
  Group order = parent.group;
  plan.shuffle(order);
  std::array<Communicator, 2> parts{Communicator{{order.begin(), order.begin() + cut}},
                                    Communicator{{order.begin() + cut, order.end()}}};
  if (parent.mine()) {
    const int key = position_in(order, rank);
    const int colour = key < cut ? 0 : 1;
    COUNTED(MPI_Comm_split)(parent.handle, colour, key, &parts[colour].handle);
  }
  return parts;
}

inline void split_in_two() {
  const Communicator parent = intra_communicator(2);
  for (const Communicator& part : split(parent, 1 + plan.below(parent.size() - 1))) {
    communicators.push_back(part);
  }
}

inline void duplicate() {
  Communicator copy = any_communicator();
  if (copy.mine()) COUNTED(MPI_Comm_dup)(copy.handle, &copy.handle);
  communicators.push_back(copy);
}

inline void merge(const Communicator& between) {
  Communicator merged{between.other_group};
  merged.group.insert(merged.group.end(), between.group.begin(), between.group.end());
  const int high = in(between.group) ? 1 : 0;
  if (between.mine()) COUNTED(MPI_Intercomm_merge)(between.handle, high, &merged.handle);
  communicators.push_back(merged);
}

inline void connect_two_parts() {
  constexpr int unused_tag = 77;
  const Communicator parent = intra_communicator(2);
  auto parts = split(parent, 1 + plan.below(parent.size() - 1));
  Communicator between{parts[0].group, parts[1].group};
  if (parent.mine()) {
    const int side = parts[0].mine() ? 0 : 1;
    MPI_Comm& part = parts[side].handle;
    const int leader = parent.address(parts[1 - side].group[0]);
    COUNTED(MPI_Intercomm_create)(part, 0, parent.handle, leader, unused_tag, &between.handle);
    COUNTED(MPI_Comm_free)(&part);
  }
  communicators.push_back(between);
  if (plan.one_in(3)) merge(between);
}

/// Afterwards, even the messages of freed requests have arrived.
inline void settle(MPI_Comm comm) {
  complete_from(open_requests.begin());
  barrier(comm);
}

/// Its messages may still be open, and the next communicator may get its handle.
inline void free_a_communicator() {
  if (communicators.size() == 1) return;
  const auto chosen = communicators.begin() + 1 + plan.below(communicators.size() - 1);
  if (chosen->mine()) {
    // Open MPI can crash where a collective, or a message between groups, outlives it.
    complete_collectives_on(chosen->handle);
    if (chosen->inter()) settle(chosen->handle);
    COUNTED(MPI_Comm_free)(&chosen->handle);
  }
  communicators.erase(chosen);
}
