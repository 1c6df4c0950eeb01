// Copies that are needless, pageable or blocking. Each counts as the first of those that it is.
#include <fmt/core.h>

#include "findings/finding.hpp"
#include "tables/units.hpp"

namespace tcmpi::findings {
namespace {

using record::CopyKind;
using record::Memory;
using timeline::Copy;
using timeline::RowId;

// Smaller ones cost their latency, whatever memory they use.
constexpr std::uint64_t large_bytes = 64 << 10;
constexpr std::int64_t fewest_repeats = 3;

// PCIe 4 with 16 lanes, for a run that has no pinned copy to measure.
constexpr double assumed_bytes_per_nano = 24;

bool is_pageable(const Copy& copy) {
  return copy.from_memory == Memory::pageable || copy.to_memory == Memory::pageable;
}

bool crosses_the_bus(const Copy& copy) {
  return copy.kind == CopyKind::host_to_device || copy.kind == CopyKind::device_to_host;
}

struct Repeats {
  std::int64_t up = 0, down = 0, within = 0;
};

/// Addresses are not recorded, so copies of one size stand for those of one array.
class Survey {
 public:
  explicit Survey(const Case& run) : stages_(run.scope.rows<Copy>().size()) {
    for (const auto& staging : run.scope.rows<timeline::StagingCopy>()) {
      if (staging.copy != timeline::no_row) stages_[staging.copy] = true;
    }
    run.for_each<Copy>([&](RowId row, const Copy& copy, auto) {
      if (copy.bytes < large_bytes) return;
      if (crosses_the_bus(copy) && !is_pageable(copy)) {
        pinned_bytes_ += static_cast<double>(copy.bytes);
        pinned_time_ += static_cast<double>(copy.duration);
      }
      if (stages_[row]) return;
      Repeats& repeats = sizes_[{copy.rank, copy.bytes}];
      if (copy.kind == CopyKind::host_to_device) ++repeats.up;
      if (copy.kind == CopyKind::device_to_host) ++repeats.down;
      if (copy.kind == CopyKind::device_to_device) ++repeats.within;
    });
  }

  bool seems_needless(RowId row, const Copy& copy) {
    if (stages_[row]) return false;
    const Repeats& repeats = sizes_[{copy.rank, copy.bytes}];
    if (copy.kind == CopyKind::device_to_device) return repeats.within >= fewest_repeats;
    const auto [fewer, more] = std::minmax(repeats.up, repeats.down);
    return crosses_the_bus(copy) && fewer >= fewest_repeats && more <= 2 * fewer;
  }

  [[nodiscard]] double pinned_bytes_per_nano() const {
    return pinned_time_ > 0 ? pinned_bytes_ / pinned_time_ : assumed_bytes_per_nano;
  }

 private:
  std::vector<bool> stages_;  ///< by copy: whether MPI needs it
  FlatMap<std::pair<Rank, std::uint64_t>, Repeats> sizes_;
  double pinned_bytes_ = 0;
  double pinned_time_ = 0;
};

struct Group {
  explicit Group(const graph::Graph& graph) : copies(graph), pinned(graph) {}

  graph::Scenario without;
  Culprits copies;
  Culprits pinned;  ///< the times that they would take from pinned memory
  double bytes = 0;

  [[nodiscard]] std::string volume() const {
    return fmt::format("{} copies of {}", copies.count(),
                       tables::format_bytes(bytes / static_cast<double>(copies.count())));
  }

  /// Copies that run beside the kernels still take their time.
  Nanos gain_if_hidden(const Case& run) {
    if (copies.count() < fewest_repeats) return 0;
    return std::min(run.gain(std::move(without)),
                    run.graph.counted(run.busy) - pinned.most_on_a_rank());
  }
};

}  // namespace

Findings find_slow_copies(const Case& run) {
  Survey survey(run);
  Group needless(run.graph);
  Group pageable(run.graph);
  Group blocking(run.graph);
  run.for_each<Copy>([&](RowId row, const Copy& copy, graph::NodeId end) {
    if (copy.bytes < large_bytes) return;
    const bool repeats = survey.seems_needless(row, copy);
    if (!repeats && !crosses_the_bus(copy)) return;
    Group& group = repeats ? needless : (is_pageable(copy) ? pageable : blocking);
    const double pinned = static_cast<double>(copy.bytes) / survey.pinned_bytes_per_nano();
    group.without.scale_copy(run.graph, row, 0);
    group.copies.add(end);
    group.pinned.add(end, is_pageable(copy) ? static_cast<Nanos>(std::min(
                                                  pinned, static_cast<double>(copy.duration)))
                                            : copy.duration);
    group.bytes += static_cast<double>(copy.bytes);
  });

  Findings findings;
  if (const Nanos gain = run.gain(std::move(needless.without)); run.is_worthwhile(gain)) {
    const bool within = needless.copies.chief().name == "device to device";
    findings.push_back(
        {"needless_copies", needless.copies.ranks(), gain,
         fmt::format("Arrays of the same size go {} again and again, in {}. Doing without {}.",
                     within ? "from one place on the GPU to another" : "to the GPU and back",
                     needless.volume(), run.would_save(gain)),
         within ? "Swap the two pointers in place of the copy, unless both arrays are needed."
                : "Keep the array on the GPU through the loop, and copy it back only when the host "
                  "reads it.",
         needless.copies.evidence(), needless.copies.example()});
  }
  if (run.share_gpus) return findings;
  if (const Nanos gain = pageable.gain_if_hidden(run); run.is_worthwhile(gain)) {
    findings.push_back(
        {"pageable_copies", pageable.copies.ranks(), gain,
         fmt::format("{} use pageable memory, which is slow and holds up the host. Pinned copies "
                     "beside the kernels {}.",
                     pageable.volume(), run.would_save(gain)),
         "Allocate the host buffer with cudaMallocHost (pin_memory=True in PyTorch), and copy it "
         "with "
         "cudaMemcpyAsync on a stream of its own.",
         pageable.copies.evidence(), pageable.copies.example()});
  }
  if (const Nanos gain = blocking.gain_if_hidden(run); run.is_worthwhile(gain)) {
    findings.push_back({"blocking_copies", blocking.copies.ranks(), gain,
                        fmt::format("The kernels wait for {}. Running those beside them {}.",
                                    blocking.volume(), run.would_save(gain)),
                        "Use two buffers, and copy one with cudaMemcpyAsync on a second stream "
                        "while the kernels work on the other.",
                        blocking.copies.evidence(), blocking.copies.example()});
  }
  return findings;
}

}  // namespace tcmpi::findings
