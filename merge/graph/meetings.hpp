#pragma once

#include "graph/weaver.hpp"

namespace tcmpi::graph {

/// Who has entered a collective so far.
struct Meeting {
  std::vector<NodeId> entered;  ///< since the last join, which is then the first of them
  NodeId root = no_node;
  NodeId first_leaf = no_node;
  NodeId last = no_node;
  NodeId last_in_library = no_node;  ///< the last to enter it, or a call that completes it
  std::int32_t left = 0;

  void enter(NodeId node, bool is_root) {
    entered.push_back(node);
    last = last_in_library = node;
    if (is_root) root = node;
    if (!is_root && first_leaf == no_node) first_leaf = node;
  }

  /// One node for all, so that n members need n edges and not n².
  NodeId all(Weaver& weaver) {
    if (entered.size() > 1) entered = {weaver.join(entered)};
    return entered.empty() ? no_node : entered.front();
  }
};

/// The collectives that are under way, by their rows.
class Meetings {
 public:
  explicit Meetings(std::size_t rows) : slots_(rows, none) {}

  Meeting& operator[](timeline::RowId row) {
    if (slots_[row] != none) return open_[slots_[row]];
    if (free_.empty()) {
      free_.push_back(open_.size());
      open_.emplace_back();
    }
    slots_[row] = free_.back();
    free_.pop_back();
    return open_[slots_[row]];
  }

  void leave(timeline::RowId row, std::int32_t parts) {
    Meeting& meeting = (*this)[row];
    if (++meeting.left < parts) return;
    meeting.entered.clear();
    meeting = {.entered = std::move(meeting.entered)};
    free_.push_back(std::exchange(slots_[row], none));
  }

 private:
  static constexpr std::uint32_t none = UINT32_MAX;

  std::vector<std::uint32_t> slots_;
  std::vector<Meeting> open_;
  std::vector<std::uint32_t> free_;
};

}  // namespace tcmpi::graph
