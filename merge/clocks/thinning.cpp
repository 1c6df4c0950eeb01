#include "clocks/thinning.hpp"

#include "base/flat_map.hpp"

namespace tcmpi::clocks {
namespace {

constexpr std::size_t most_in_a_stretch = 512;
constexpr Nanos longest_stretch = 100 * millisecond;

/// The lower convex hull of the seeming latency over time, from one clock to another.
class Hull {
 public:
  void add(const Precedence& next, std::vector<Precedence>& kept) {
    if (!corners_.empty() && (seen_ == most_in_a_stretch || next.before < corners_.back().before ||
                              next.before - corners_.front().before > longest_stretch)) {
      close(kept);
    }
    while (corners_.size() > 1 && !is_below(corners_.back(), corners_.end()[-2], next)) {
      corners_.pop_back();
    }
    corners_.push_back(next);
    ++seen_;
  }

  void close(std::vector<Precedence>& kept) {
    kept.insert(kept.end(), corners_.begin(), corners_.end());
    corners_.clear();
    seen_ = 0;
  }

 private:
  static bool is_below(const Precedence& middle, const Precedence& first, const Precedence& last) {
    const auto later = [&](const Precedence& one) {
      return static_cast<double>(one.before - first.before);
    };
    const auto slower = [&](const Precedence& one) {
      return static_cast<double>(one.after - first.after) - later(one);
    };
    if (later(last) == 0) return slower(middle) < std::min(0.0, slower(last));
    return slower(middle) * later(last) < slower(last) * later(middle);
  }

  std::vector<Precedence> corners_;
  std::size_t seen_ = 0;
};

}  // namespace

std::vector<Precedence> thinned(const std::vector<Precedence>& precedences) {
  std::vector<Precedence> kept;
  FlatMap<std::pair<int, int>, Hull> hulls;
  for (const Precedence& precedence : precedences) {
    hulls[{precedence.before_clock, precedence.after_clock}].add(precedence, kept);
  }
  for (auto& entry : hulls) entry.second.close(kept);
  return kept;
}

}  // namespace tcmpi::clocks
