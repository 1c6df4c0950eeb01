#include "status/wait_graph.hpp"

#include <algorithm>

namespace tcmpi::status {

WaitGraph::Node WaitGraph::add(Needs needs, const std::vector<Node>& awaited, Hang ceiling) {
  nodes_.emplace_back();
  define(nodes_.size() - 1, needs, awaited, ceiling);
  return nodes_.size() - 1;
}

void WaitGraph::define(Node node, Needs needs, const std::vector<Node>& awaited, Hang ceiling) {
  nodes_[node].awaited = awaited;
  nodes_[node].needs = needs;
  nodes_[node].ceiling = ceiling;
  for (const Node other : awaited) nodes_[other].waiting.push_back(node);
}

void WaitGraph::solve() {
  for (const Hang level : {Hang::unproven, Hang::likely, Hang::certain}) mark_stuck(level);
}

/// Lets go on whatever can, and what is left is stuck.
void WaitGraph::mark_stuck(Hang level) {
  std::vector<std::size_t> lacking(nodes_.size());
  std::vector<Node> released;
  for (Node node = 0; node < nodes_.size(); ++node) {
    const Entry& entry = nodes_[node];
    if (entry.ceiling >= level)
      lacking[node] = entry.needs == Needs::all ? entry.awaited.size() : 1;
    if (lacking[node] == 0) released.push_back(node);
  }
  for (std::size_t next = 0; next < released.size(); ++next) {
    for (const Node node : nodes_[released[next]].waiting) {
      if (lacking[node] > 0 && --lacking[node] == 0) released.push_back(node);
    }
  }
  for (Node node = 0; node < nodes_.size(); ++node) {
    if (lacking[node] > 0) nodes_[node].hang = level;
  }
}

/// Depth first, without recursion, since a ring may have a million ranks.
std::vector<WaitGraph::Node> WaitGraph::find_cycle(Node start, Hang level,
                                                   std::vector<Mark>& marks) const {
  std::vector<Node> path{start};
  std::vector<std::size_t> tried{0};
  marks[start] = Mark::on_path;
  while (!path.empty()) {
    const std::vector<Node>& awaited = nodes_[path.back()].awaited;
    if (tried.back() == awaited.size()) {
      marks[path.back()] = Mark::without_cycle;
      path.pop_back();
      tried.pop_back();
      continue;
    }
    const Node next = awaited[tried.back()++];
    if (marks[next] == Mark::on_path) return {std::ranges::find(path, next), path.end()};
    if (marks[next] != Mark::fresh || hang(next) < level) continue;
    marks[next] = Mark::on_path;
    path.push_back(next);
    tried.push_back(0);
  }
  return {};
}

std::vector<WaitGraph::Cycle> WaitGraph::cycles() const {
  std::vector<Cycle> found;
  std::vector<Mark> marks(nodes_.size(), Mark::fresh);
  for (const Hang level : {Hang::certain, Hang::likely, Hang::unproven}) {
    std::ranges::replace(marks, Mark::without_cycle, Mark::fresh);
    for (Node start = 0; start < nodes_.size(); ++start) {
      if (marks[start] != Mark::fresh || hang(start) < level) continue;
      const std::vector<Node> cycle = find_cycle(start, level, marks);
      if (cycle.empty()) continue;
      std::vector<Node> behind = cycle;
      for (const Node node : cycle) marks[node] = Mark::claimed;
      for (std::size_t next = 0; next < behind.size(); ++next) {
        for (const Node node : nodes_[behind[next]].waiting) {
          if (marks[node] == Mark::claimed || hang(node) < level) continue;
          marks[node] = Mark::claimed;
          behind.push_back(node);
        }
      }
      found.push_back({level, cycle, std::move(behind)});
    }
  }
  return found;
}

}  // namespace tcmpi::status
