// The table comes as sorted runs, such as one for each rank. Where those are too many to read side
// by side, stretches of it are sorted first. Samples then cut time into slabs, and each task
// gathers one slab from all runs and sorts it in the cache.
#include "parallel/sort.hpp"

#include <array>
#include <atomic>
#include <bit>
#include <memory>
#include <numeric>

#include "paging/paging.hpp"
#include "parallel/tasks.hpp"

namespace tcmpi::parallel {
namespace {

constexpr std::size_t most_runs = 256;
constexpr std::size_t shortest_stretch = 1 << 15;
constexpr std::size_t most_bytes_in_a_stretch = 32 << 20;
constexpr std::size_t wanted_stretches = 64;
constexpr std::size_t smallest_slab = 1 << 14;
constexpr std::size_t slab_rows_per_run = 1024;
constexpr std::size_t rows_per_sample = 128;
static_assert(shortest_stretch % rows_per_sample == 0 && rows_per_piece % rows_per_sample == 0);

/// No two rows have the same.
struct Key {
  std::int64_t start;
  std::size_t row;

  bool operator<(const Key& other) const {
    return start != other.start ? start < other.start : row < other.row;
  }
};

struct Range {
  std::size_t first;
  std::size_t end;
};

using Bytes = std::shared_ptr<std::byte[]>;  // NOLINT(modernize-avoid-c-arrays): not filled first

Bytes uninitialised(std::size_t size) { return Bytes(new std::byte[size]); }

/// The positions of `starts` in the order of their values, by a stable radix sort.
std::vector<std::uint64_t> sorted_positions(std::vector<std::uint64_t> starts) {
  constexpr int digit_bits = 11;
  constexpr std::uint64_t digit_mask = (1U << digit_bits) - 1;
  if (starts.empty()) return starts;
  const auto earlier = [](std::uint64_t a, std::uint64_t b) {
    return static_cast<std::int64_t>(a) < static_cast<std::int64_t>(b);
  };
  const auto [least, most] = std::ranges::minmax(starts, earlier);
  const int position_bits = std::bit_width(starts.size());
  const int bits = position_bits + std::bit_width(most - least);
  std::vector<std::uint64_t> other(starts.size());
  if (bits > 64) {
    std::iota(other.begin(), other.end(), 0);
    std::stable_sort(other.begin(), other.end(),
                     [&](std::size_t a, std::size_t b) { return earlier(starts[a], starts[b]); });
    return other;
  }
  for (std::size_t at = 0; at < starts.size(); ++at) {
    starts[at] = (starts[at] - least) << position_bits | at;
  }
  for (int shift = position_bits; shift < bits; shift += digit_bits) {
    std::array<std::size_t, digit_mask + 1> places{};
    for (const std::uint64_t word : starts) ++places[word >> shift & digit_mask];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), std::size_t{0});
    for (const std::uint64_t word : starts) other[places[word >> shift & digit_mask]++] = word;
    starts.swap(other);
  }
  for (std::uint64_t& word : starts) word &= (std::uint64_t{1} << position_bits) - 1;
  return starts;
}

class Sorter {
 public:
  Sorter(const SortedTable& table, std::vector<std::int64_t>* new_ids)
      : table_(table),
        size_(table.rows.size() / table.row_size),
        new_ids_(new_ids),
        samples_(count_pieces(size_, rows_per_sample)) {}

  void sort() {
    if (new_ids_ != nullptr) new_ids_->assign(size_, 0);
    if (size_ == 0) return;
    if (!find_runs()) sort_stretches();
    choose_cuts();
    in_order({.tasks = cuts_.size() - 1, .run = [&](std::size_t at) { return sort_slab(at); }});
    if (!origins_.empty()) trace_ids_back();
  }

 private:
  [[nodiscard]] std::byte* row_at(std::size_t row) const {
    return table_.rows.data() + row * table_.row_size;
  }

  [[nodiscard]] std::int64_t start_of(std::size_t row) const {
    std::int64_t start = 0;
    std::memcpy(&start, row_at(row), sizeof start);
    return start;
  }

  [[nodiscard]] Range piece(std::size_t index, std::size_t each) const {
    return {index * each, std::min(size_, (index + 1) * each)};
  }

  void take_samples(Range range) {
    for (std::size_t row = range.first; row < range.end; row += rows_per_sample) {
      samples_[row / rows_per_sample] = {start_of(row), row};
    }
  }

  /// False where they are too many.
  bool find_runs() {
    std::vector<std::vector<std::size_t>> breaks(count_pieces(size_));
    std::atomic<std::size_t> found = 0;
    for_each(breaks.size(), [&](std::size_t index) {
      const Range range = piece(index, rows_per_piece);
      for (std::size_t row = std::max<std::size_t>(range.first, 1); row < range.end; ++row) {
        if (found.load(std::memory_order_relaxed) >= most_runs) return;
        if (start_of(row) >= start_of(row - 1)) continue;
        breaks[index].push_back(row);
        ++found;
      }
      take_samples(range);
    });
    if (found >= most_runs) return false;
    runs_ = {{0, size_}};
    for (const auto& rows : breaks) {
      for (const std::size_t row : rows) {
        runs_.back().end = row;
        runs_.push_back({row, size_});
      }
    }
    return true;
  }

  /// Copies the rows of `ranges` in sorted order, and calls `moved(from, to)` for each.
  template <class Moved>
  [[nodiscard]] Bytes gather(std::span<const Range> ranges, std::size_t count, Moved moved) const {
    std::vector<std::uint64_t> starts(count);
    const Bytes near = uninitialised(count * table_.row_size);
    std::size_t done = 0;
    for (const Range& range : ranges) {
      if (range.first == range.end) continue;
      paging::keep_within_limit();
      std::memcpy(&near[done * table_.row_size], row_at(range.first),
                  (range.end - range.first) * table_.row_size);
      for (std::size_t row = range.first; row < range.end; ++row) starts[done++] = start_of(row);
    }
    Bytes sorted = uninitialised(count * table_.row_size);
    std::byte* out = sorted.get();
    const std::size_t row_size = table_.row_size;
    std::size_t to = 0;
    for (const std::size_t from : sorted_positions(std::move(starts))) {
      const std::byte* in = &near[from * row_size];
      for (const std::byte* end = in + row_size; in != end; in += 8, out += 8) {
        std::memcpy(out, in, 8);
      }
      moved(from, to++);
    }
    return sorted;
  }

  void sort_stretches() {
    const std::size_t length = std::max(
        shortest_stretch, std::min(std::bit_ceil(count_pieces(size_, wanted_stretches)),
                                   std::bit_floor(most_bytes_in_a_stretch / table_.row_size)));
    runs_.resize(count_pieces(size_, length));
    if (new_ids_ != nullptr) origins_.resize(size_);
    for_each(runs_.size(), [&](std::size_t index) {
      const Range run = runs_[index] = piece(index, length);
      const Bytes sorted = gather({&run, 1}, run.end - run.first, [&](auto from, auto to) {
        if (new_ids_ != nullptr) origins_[run.first + to] = static_cast<std::uint32_t>(from);
      });
      std::memcpy(row_at(run.first), sorted.get(), (run.end - run.first) * table_.row_size);
      take_samples(run);
    });
  }

  void choose_cuts() {
    const std::size_t step =
        std::max(smallest_slab, slab_rows_per_run * runs_.size()) / rows_per_sample;
    std::vector<Key> sorted = samples_;
    std::stable_sort(sorted.begin(), sorted.end());
    cuts_ = {{INT64_MIN, 0}};
    for (std::size_t at = step; at < sorted.size(); at += step) cuts_.push_back(sorted[at]);
    cuts_.push_back({INT64_MAX, SIZE_MAX});
  }

  /// The run's first row that is not before `cut`. The samples say where to look.
  [[nodiscard]] std::size_t find(Range run, const Key& cut) const {
    const auto sample_from = [&](std::size_t row) {
      return samples_.begin() + static_cast<std::ptrdiff_t>(count_pieces(row, rows_per_sample));
    };
    const auto after = std::lower_bound(sample_from(run.first), sample_from(run.end), cut);
    if (after != sample_from(run.first)) run.first = after[-1].row;
    if (after != sample_from(run.end)) run.end = after->row;
    while (run.first < run.end) {
      const std::size_t middle = std::midpoint(run.first, run.end);
      if (Key{start_of(middle), middle} < cut) {
        run.first = middle + 1;
      } else {
        run.end = middle;
      }
    }
    return run.first;
  }

  Delivery sort_slab(std::size_t slab) {
    std::vector<Range> ranges;
    std::size_t count = 0;
    std::size_t first_id = 0;
    for (const Range& run : runs_) {
      paging::keep_within_limit();
      ranges.push_back({find(run, cuts_[slab]), find(run, cuts_[slab + 1])});
      count += ranges.back().end - ranges.back().first;
      first_id += ranges.back().first - run.first;
    }
    std::vector<std::int64_t> ids(new_ids_ != nullptr ? count : 0);
    Bytes sorted = gather(ranges, count, [&](std::size_t from, std::size_t to) {
      if (!ids.empty()) ids[from] = static_cast<std::int64_t>(first_id + to);
    });
    const std::int64_t* id = ids.data();
    for (const Range& range : ranges) {
      if (ids.empty()) break;
      paging::keep_within_limit();
      std::copy_n(id, range.end - range.first, new_ids_->data() + range.first);
      id += range.end - range.first;
    }
    return [this, count, sorted = std::move(sorted)] {
      table_.append({sorted.get(), count * table_.row_size});
    };
  }

  void trace_ids_back() {
    for_each(runs_.size(), [&](std::size_t index) {
      const Range run = runs_[index];
      std::int64_t* const ids = new_ids_->data() + run.first;
      const std::vector<std::int64_t> by_place(ids, ids + (run.end - run.first));
      for (std::size_t at = 0; at < by_place.size(); ++at) {
        ids[origins_[run.first + at]] = by_place[at];
      }
    });
  }

  const SortedTable& table_;
  std::size_t size_;
  std::vector<std::int64_t>* new_ids_;
  std::vector<Key> samples_;
  std::vector<Range> runs_;
  std::vector<Key> cuts_;
  std::vector<std::uint32_t> origins_;  ///< where in its stretch each row was, if those were sorted
};

}  // namespace

void sort_rows(const SortedTable& table, std::vector<std::int64_t>* new_ids) {
  Sorter(table, new_ids).sort();
}

}  // namespace tcmpi::parallel
