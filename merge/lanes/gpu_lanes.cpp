// Each stream's kernels and copies, each GPU's coverage, and unified memory's migrations.
#include <fmt/core.h>

#include "lanes/coverage.hpp"
#include "lanes/in_time_order.hpp"

namespace tcmpi::lanes {
namespace {

using namespace timeline;

constexpr std::size_t most_nccl_parts_described = 8;

class GpuLanes {
 public:
  GpuLanes(const Sources& sources, RankSpan ranks, LaneSet& lanes)
      : sources_(sources),
        ranks_(ranks),
        lanes_(lanes),
        nccl_parts_(sources, ranks),
        nccl_kernels_(sources.timeline.strings, record::is_nccl_kernel) {}

  void add_all() {
    in_time_order(sources_.rows<Kernel>(), sources_.rows<Copy>(), [&](const auto& work) {
      if (ranks_.has(work.rank)) add(work);
    });
    for (auto& [key, coverage] : coverages_) {
      if (coverage) coverage->finish();
    }
  }

 private:
  void add(const Kernel& kernel) {
    const Kind kind = nccl_kernels_.has(kernel.name) ? Kind::nccl : Kind::kernel;
    std::uint64_t key = label_key(kernel.grid_x, kernel.grid_y, kernel.grid_z, kernel.block_x,
                                  kernel.block_y, kernel.block_z, kernel.registers, kernel.mma,
                                  kernel.static_shared, kernel.dynamic_shared);
    parts_.clear();
    for (const NcclPart* part : nccl_parts_.at(kernel.rank, kernel.start)) {
      if (part->kernel != &kernel - sources_.rows<Kernel>().data()) continue;
      parts_.push_back(part);
      key = label_key(key, part->function, part->bytes, part->peer, part->member, part->algorithm,
                      part->protocol);
    }
    add_work(kernel, kind, sources_.names.of(kernel.name), key,
             sources_.mark_of(kernel, &graph::Graph::kernel_ends),
             [&](Facts& facts) { describe(kernel, facts); });
  }

  void add(const Copy& copy) {
    add_work(copy, Kind::copy, sources_.names.of(copy), copy.bytes,
             sources_.mark_of(copy, &graph::Graph::copy_ends),
             [&](Facts& facts) { facts.add_bytes("Size", static_cast<std::int64_t>(copy.bytes)); });
  }

  template <class Work, class Describe>
  void add_work(const Work& work, Kind kind, NameId name, std::uint64_t key, Mark mark,
                Describe describe_work) {
    const CudaCall* const launch =
        work.call != no_row ? &sources_.rows<CudaCall>()[work.call] : nullptr;
    const ThreadId thread = launch != nullptr ? launch->thread : 0;
    if (launch != nullptr) mark.number = work.start - launch->start;
    const auto make_label = [&] {
      Label label{.kind = kind, .name = name, .thread = thread};
      describe_work(label.facts);
      if (work.graph_node != 0) label.facts.add("Part of", "a CUDA graph");
      return label;
    };
    lanes_.free_during({work.rank, Role::stream, work.stream, work.device}, mark.time)
        .add(label_key(kind, name, key, thread, work.graph_node != 0), make_label, mark);
    if (mark.time.length() == 0 || mark.time.end <= 0) return;
    std::optional<Coverage>& coverage = coverages_[{work.rank, work.device}];
    if (!coverage) coverage.emplace(lanes_.only({work.rank, Role::coverage, 0, work.device}));
    coverage->add(kind, name, mark);
  }

  void describe(const Kernel& kernel, Facts& facts) const {
    for (std::size_t at = 0; at < std::min(parts_.size(), most_nccl_parts_described); ++at) {
      describe(*parts_[at], facts);
    }
    if (parts_.size() > most_nccl_parts_described) {
      facts.add("Further operations", std::to_string(parts_.size() - most_nccl_parts_described));
    }
    facts.add("Grid", fmt::format("{} × {} × {}", kernel.grid_x, kernel.grid_y, kernel.grid_z))
        .add("Block", fmt::format("{} × {} × {}", kernel.block_x, kernel.block_y, kernel.block_z))
        .add("Registers", std::to_string(kernel.registers))
        .add_bytes("Shared memory", std::int64_t{kernel.static_shared} + kernel.dynamic_shared);
    if ((kernel.mma & record::mma::known) != 0) {
      facts.add("Tensor Core code", kernel.mma != record::mma::known ? "yes" : "no");
    }
  }

  void describe(const NcclPart& part, Facts& facts) const {
    const Timeline& timeline = sources_.timeline;
    std::string operation(name_of(part.function));
    if (is_point_to_point(part.function) && part.peer != no_row) {
      operation += fmt::format(" with rank {}", sources_.rows<NcclMember>()[part.peer].rank);
    }
    if (part.algorithm != 0) {
      operation +=
          fmt::format(", {}/{}", timeline.text(part.algorithm), timeline.text(part.protocol));
    }
    facts.add("NCCL", operation).add_bytes("Count × type", part.bytes);
  }

  const Sources& sources_;
  RankSpan ranks_;
  LaneSet& lanes_;
  Companions<NcclPart> nccl_parts_;
  StringSet nccl_kernels_;
  std::vector<const NcclPart*> parts_;  ///< of the kernel in hand
  FlatMap<std::pair<Rank, RowId>, std::optional<Coverage>> coverages_;
};

void add_migrations(const Sources& sources, RankSpan ranks, LaneSet& lanes) {
  using record::MigrationKind;
  constexpr std::array ways{"", "to the GPU", "to the host", "between GPUs", "the host", "the GPU"};
  std::map<Rank, bool> is_timed;
  for (const Migration& migration : sources.rows<Migration>()) {
    if (!ranks.has(migration.rank)) continue;
    const auto [timed, is_new] = is_timed.try_emplace(migration.rank);
    if (is_new) {
      timed->second =
          sources.timeline.source(migration.rank, record::Source::unified_memory).detail == 0;
    }
    if (!timed->second) continue;
    const auto make_label = [&] {
      const auto kind = static_cast<std::size_t>(migration.kind);
      const char* const way = kind < ways.size() ? ways[kind] : "";
      if (migration.kind < MigrationKind::host_fault) {
        return Label{
            Kind::copy, sources.own_names.migration, "",
            Facts().add("Way", way).add_bytes("Size", static_cast<std::int64_t>(migration.bytes))};
      }
      return Label{Kind::copy, sources.own_names.fault, "",
                   Facts().add("On", way).add("Faults", std::to_string(migration.faults))};
    };
    lanes.free_during({migration.rank, Role::migrations}, interval_of(migration))
        .add(label_key(migration.kind, migration.bytes, migration.faults), make_label,
             {interval_of(migration)});
  }
}

}  // namespace

void add_gpu_work(const Sources& sources, RankSpan ranks, LaneSet& lanes) {
  GpuLanes(sources, ranks, lanes).add_all();
  add_migrations(sources, ranks, lanes);
}

}  // namespace tcmpi::lanes
