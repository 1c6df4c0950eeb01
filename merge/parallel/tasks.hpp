// Work is cut into numbered tasks whose results are taken in their order. So the outcome does not
// depend on how many threads or machines there are, or on which of them ran a task.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <thread>
#include <vector>

namespace tcmpi::team {
class Link;
}

namespace tcmpi::parallel {

/// What is left of a task once it has run. These are called one at a time, in the tasks' order.
using Delivery = std::function<void()>;

struct Work {
  std::size_t tasks = 0;
  std::function<Delivery(std::size_t task)> run{};
  /// Has the process at the link's other end run it. Nothing where that one could not.
  std::function<std::optional<Delivery>(std::size_t task, team::Link&)> delegate{};
  /// What the caller does first, while others already take tasks.
  std::function<void()> meanwhile{};
  /// For the progress line, where the work is a whole stage.
  const char* label = nullptr;
};

/// Tasks may start work of their own. Of several exceptions, the earliest task's is thrown.
void in_order(const Work& work);

void for_each(std::size_t tasks, const std::function<void(std::size_t task)>& run);

inline void side_by_side(const std::vector<std::function<void()>>& tasks) {
  for_each(tasks.size(), [&](std::size_t task) { tasks[task](); });
}

constexpr std::size_t rows_per_piece = 1 << 15;

constexpr std::size_t count_pieces(std::size_t rows, std::size_t each = rows_per_piece) {
  return (rows + each - 1) / each;
}

template <class Rows>
auto piece_of(Rows& rows, std::size_t piece, std::size_t each = rows_per_piece) {
  return std::span(rows).subspan(piece * each, std::min(each, rows.size() - piece * each));
}

/// Calls `visit(span)` for the pieces of a table.
template <class Rows, class Visit>
void for_each_piece(Rows& rows, Visit visit) {
  for_each(count_pieces(rows.size()), [&](std::size_t piece) { visit(piece_of(rows, piece)); });
}

/// The cores that this process is bound to.
unsigned usable_cores();

/// While it lives, this many threads take tasks, the caller among them. Else the caller is alone.
class Threads {
 public:
  explicit Threads(unsigned count);
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;
  ~Threads();

 private:
  std::vector<std::jthread> threads_;
};

/// Delegates tasks over the link until `stop`. A task whose link fails is run by another, and the
/// link's exception is passed on.
void delegate_tasks(team::Link& link, const std::stop_token& stop);

struct Progress {
  const char* stage = nullptr;
  std::optional<double> share;
};

/// Names a stage whose length is not known.
void announce(const char* stage);
Progress progress();

}  // namespace tcmpi::parallel
