#pragma once

#include <cstdint>
#include <vector>

namespace tcmpi::status {

/// How sure it is that a wait will never end.
enum class Hang : std::uint8_t { none, unproven, likely, certain };

/// Who can go on only after whom. All its work is linear in the nodes and edges.
class WaitGraph {
 public:
  using Node = std::size_t;

  enum class Needs : bool { all, any };

  struct Cycle {
    Hang hang;
    std::vector<Node> nodes;   ///< each waits for the next
    std::vector<Node> behind;  ///< these, and all that wait for them and for no earlier cycle
  };

  /// One that needs all of nothing goes on, and one that needs any of nothing never does. It is
  /// never held to be stuck more surely than `ceiling`.
  Node add(Needs needs, const std::vector<Node>& awaited = {}, Hang ceiling = Hang::certain);

  /// For a node that was added with nothing to wait for.
  void define(Node node, Needs needs, const std::vector<Node>& awaited, Hang ceiling);

  /// Once all nodes are defined, and before what follows.
  void solve();

  [[nodiscard]] Hang hang(Node node) const { return nodes_[node].hang; }

  /// The surest first. No two share a node.
  [[nodiscard]] std::vector<Cycle> cycles() const;

 private:
  struct Entry {
    std::vector<Node> awaited;
    std::vector<Node> waiting;
    Needs needs = Needs::all;
    Hang ceiling = Hang::certain;
    Hang hang = Hang::none;
  };

  enum class Mark : std::uint8_t { fresh, on_path, without_cycle, claimed };

  void mark_stuck(Hang level);
  std::vector<Node> find_cycle(Node start, Hang level, std::vector<Mark>& marks) const;

  std::vector<Entry> nodes_;
};

}  // namespace tcmpi::status
