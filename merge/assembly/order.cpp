#include <algorithm>
#include <span>

#include "assembly/stages.hpp"
#include "base/flat_map.hpp"
#include "base/sorting.hpp"
#include "parallel/sort.hpp"
#include "parallel/tasks.hpp"
#include "timeline/references.hpp"

namespace tcmpi::assembly {
namespace {

using timeline::no_row;
using timeline::Reference;
using timeline::RowId;
using timeline::Timeline;

/// A GPU's clock is mapped onto the host's only roughly, so work can seem to start before the call
/// that launched it. It is then moved later, whole, and so is the work behind it on its stream.
void keep_gpu_work_after_its_launch(const Source& source, Timeline& timeline) {
  struct Work {
    Nanos* start;
    Nanos* shift;
    Nanos duration;
    RowId call;
  };
  FlatMap<std::pair<std::uint32_t, std::uint32_t>, std::vector<Work>> streams;
  const auto collect = [&](auto rows) {
    for (auto& row : rows) {
      streams[{row.context, row.stream}].push_back(
          {&row.start, &row.shift, row.duration, row.call});
    }
  };
  collect(
      std::span(timeline.rows<timeline::Kernel>()).subspan(source.first_kernel, source.kernels));
  collect(std::span(timeline.rows<timeline::Copy>())
              .subspan(source.first_copy, source.rows<record::Copy>().size()));

  const auto& calls = timeline.rows<timeline::CudaCall>();
  for (auto& [stream, queue] : streams) {
    sort_mostly_sorted(queue, [](const Work& a, const Work& b) { return *a.start < *b.start; });
    Nanos previous_end = 0;
    Nanos previous_shift = 0;
    for (const Work& work : queue) {
      const Nanos early = work.call != no_row ? calls[work.call].start - *work.start : 0;
      const Nanos pushed = std::min(previous_shift, previous_end - *work.start);
      *work.shift = previous_shift = std::max<Nanos>({0, early, pushed});
      *work.start += *work.shift;
      previous_end = *work.start + work.duration;
    }
  }
}

void time_nccl_parts(Timeline& timeline) {
  for (timeline::NcclPart& part : timeline.rows<timeline::NcclPart>()) {
    if (part.kernel == no_row) continue;
    const timeline::Kernel& kernel = timeline.rows<timeline::Kernel>()[part.kernel];
    part.start = kernel.start;
    part.duration = kernel.duration;
  }
}

/// For each table that has rows, its columns that name rows of `target`.
std::vector<std::vector<Reference>> references_to(std::size_t target, Timeline& timeline) {
  std::vector<std::vector<Reference>> found;
  const auto tables = timeline::bytes_of_tables(timeline);
  for (std::size_t table = 0; table < Timeline::count; ++table) {
    std::vector<Reference> columns = timeline::references_in(table);
    std::erase_if(columns, [&](const Reference& column) { return column.target != target; });
    if (!columns.empty() && !tables[table].empty()) found.push_back(std::move(columns));
  }
  return found;
}

void renumber(const std::vector<Reference>& columns, const std::vector<RowId>& new_ids,
              Timeline& timeline) {
  const std::size_t row_size = Timeline::row_sizes[columns.front().table];
  const std::span<std::byte> rows = timeline::bytes_of_tables(timeline)[columns.front().table];
  const std::size_t piece_size = parallel::rows_per_piece * row_size;
  parallel::for_each(parallel::count_pieces(rows.size(), piece_size), [&](std::size_t index) {
    const std::span<std::byte> piece = parallel::piece_of(rows, index, piece_size);
    for (std::size_t at = 0; at < piece.size(); at += row_size) {
      for (const Reference& column : columns) {
        RowId& row = column.in(&piece[at]);
        if (row != no_row) row = new_ids[row];
      }
    }
  });
}

/// Ties go by the order of import, so that the same rank files give the same ids.
template <class Row>
void sort_by_start(std::vector<Row>& rows, Timeline& timeline) {
  if (rows.size() < 2) return;
  const auto referrers = references_to(Timeline::index_of<Row>(), timeline);
  std::vector<RowId> new_ids;
  parallel::sort_by_start(rows, referrers.empty() ? nullptr : &new_ids);
  for (const std::vector<Reference>& columns : referrers) renumber(columns, new_ids, timeline);
}

}  // namespace

void put_in_order(const std::vector<Source>& sources, Timeline& timeline) {
  parallel::for_each(sources.size(), [&](std::size_t index) {
    keep_gpu_work_after_its_launch(sources[index], timeline);
  });
  time_nccl_parts(timeline);
  // A table comes before those that name its rows, which then still go through it in order.
  timeline.for_each_table([&]<class Row>(std::vector<Row>& rows) {
    if constexpr (timeline::Timed<Row>) sort_by_start(rows, timeline);
    if constexpr (timeline::Sampled<Row>) {
      sort_mostly_sorted(rows, [](const Row& a, const Row& b) { return a.time < b.time; });
    }
  });
}

}  // namespace tcmpi::assembly
