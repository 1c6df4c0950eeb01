#pragma once

#include <deque>

#include "base/flat_map.hpp"
#include "lanes/lane_writer.hpp"

namespace tcmpi::lanes {

/// The lanes of one task.
class LaneSet {
 public:
  LaneSet(const KeepPages& keep, std::size_t task) : sink_(keep, task) {}

  /// The first level of the key that is free at this time, so that no mark hides another.
  LaneWriter& free_during(const LaneKey& key, Interval time) {
    Stack& stack = stack_of(key);
    std::size_t level = 0;
    while (level < stack.levels.size() && stack.levels[level].until > time.start) ++level;
    Level& found = level_of(stack, std::min(level, most_levels - 1));
    found.until = std::max(found.until, time.end);
    return *found.writer;
  }

  /// For marks that never overlap, or are drawn as lines.
  LaneWriter& only(const LaneKey& key) { return *level_of(stack_of(key), 0).writer; }

  std::vector<Lane> finish();

 private:
  static constexpr std::size_t most_levels = 16;

  struct Level {
    Nanos until;
    LaneWriter* writer;
  };

  struct Stack {
    LaneKey key;
    std::vector<Level> levels{};
  };

  Stack& stack_of(const LaneKey& key) {
    Stack* const known = by_key_[{key.rank, key.role, key.id, key.device}];
    return known != nullptr ? *known : add_stack(key);
  }

  Level& level_of(Stack& stack, std::size_t level) {
    if (level == stack.levels.size()) stack.levels.push_back({0, &writers_.emplace_back(sink_)});
    return stack.levels[level];
  }

  Stack& add_stack(const LaneKey& key);

  PageSink sink_;
  std::deque<LaneWriter> writers_;
  std::deque<Stack> stacks_;
  FlatMap<std::tuple<Rank, Role, std::int64_t, std::int64_t>, Stack*> by_key_;
  FlatMap<std::pair<Rank, Role>, int> counts_;
};

}  // namespace tcmpi::lanes
