#pragma once

#include <algorithm>
#include <iterator>
#include <vector>

namespace tcmpi {

/// A stable sort whose time is nearly linear for what recordings mostly hold: a few rising runs, in
/// which some items come a little late.
template <class Items, class Less>
void sort_mostly_sorted(Items&& items, Less less) {
  constexpr std::ptrdiff_t farthest_insertion = 24;
  const auto end = std::end(items);
  auto run = std::begin(items);
  if (run == end) return;
  std::vector<decltype(run)> starts;
  for (auto item = run + 1; item != end; ++item) {
    if (!less(*item, item[-1])) continue;
    if (item - run > farthest_insertion && less(*item, item[-farthest_insertion])) {
      starts.push_back(run);
      run = item;
      continue;
    }
    auto late = std::move(*item);
    auto place = item;
    for (; place != run && less(late, place[-1]); --place) *place = std::move(place[-1]);
    *place = std::move(late);
  }
  if (starts.empty()) return;
  starts.push_back(run);
  const auto start = [&](std::size_t at) { return at < starts.size() ? starts[at] : end; };
  for (std::size_t width = 1; width < starts.size(); width *= 2) {
    for (std::size_t at = 0; at + width < starts.size(); at += 2 * width) {
      std::inplace_merge(start(at), start(at + width), start(at + 2 * width), less);
    }
  }
}

}  // namespace tcmpi
