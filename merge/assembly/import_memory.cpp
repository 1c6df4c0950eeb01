#include <algorithm>
#include <map>
#include <utility>

#include "assembly/memory.hpp"

namespace tcmpi::assembly {
namespace {

using record::Allocation;
using record::Memory;
using timeline::no_row;
using timeline::RowId;
using timeline::Timeline;

/// In the order of their calls, and without the memsets.
std::vector<AddressedCopy> addressed_copies(const Source& source) {
  const auto& addresses = source.rows<record::CopyAddress>();
  matching::IdIndex calls;
  for (RowId row = 0; row < std::ssize(addresses); ++row)
    calls.add(addresses[row].correlation, row);
  calls.close();
  std::vector<AddressedCopy> copies;
  RowId next_row = source.first_copy;
  for (const record::Copy& copy : source.rows<record::Copy>()) {
    const RowId row = next_row++;
    if (copy.kind == record::CopyKind::memset) continue;
    const RowId call = calls.find(copy.correlation);
    copies.push_back({row, call != no_row ? addresses[call]
                                          : record::CopyAddress{.correlation = copy.correlation}});
  }
  sort_mostly_sorted(
      copies, [](const auto& a, const auto& b) { return a.call.correlation < b.call.correlation; });
  return copies;
}

void add_buffers(Source& source, std::vector<matching::LinkedBuffer> buffers,
                 const std::vector<AddressedCopy>& copies, Timeline& timeline) {
  find_staging(buffers, copies, timeline);
  for (matching::LinkedBuffer& buffer : buffers) {
    timeline::Buffer& row = buffer.row;
    if (row.staging != no_row) {
      row.device = timeline.rows<timeline::Copy>()[row.staging].device;
    } else if (row.memory == Memory::pageable || row.memory == Memory::pinned) {
      continue;
    } else {
      row.device = source.device(buffer.seen->device);
    }
    timeline.add(row);
  }
}

/// One rank's running totals. A release of what was not seen to be taken changes none.
class MemoryLedger {
 public:
  MemoryLedger(Source& source, Timeline& timeline) : source_(source), timeline_(timeline) {}

  void enter(const Allocation& change) {
    const clocks::TickMap& ticks = source_.ticks();
    time_ = std::max(ticks(change.time), ticks.first());
    if (change.address == 0) {
      for (const auto& [address, taken] : std::exchange(live_[change.context], {}))
        count(taken, false);
      return;
    }
    release(change.address);
    if (change.released != 0) return;
    contexts_[change.address] = change.context;
    live_[change.context][change.address] = change;
    count(change, true);
  }

 private:
  void release(std::uint64_t address) {
    const auto context = contexts_.extract(address);
    if (context.empty()) return;
    if (const auto taken = live_[context.mapped()].extract(address)) count(taken.mapped(), false);
  }

  void count(const Allocation& taken, bool adds) {
    const RowId device = source_.device(taken.device);
    const Memory memory = taken.memory == Memory::managed ? Memory::managed : Memory::device;
    std::uint64_t& total = totals_[{device, memory}];
    total = adds ? total + taken.bytes : total - taken.bytes;
    timeline_.add(timeline::MemoryUse{time_, total, device, source_.rank(), memory});
  }

  Source& source_;
  Timeline& timeline_;
  Nanos time_ = 0;
  std::map<std::uint32_t, std::map<std::uint64_t, Allocation>> live_;  ///< by context and address
  std::unordered_map<std::uint64_t, std::uint32_t> contexts_;          ///< by address
  std::map<std::pair<RowId, Memory>, std::uint64_t> totals_;
};

void add_memory_use(Source& source, Timeline& timeline) {
  std::vector<Allocation> changes = source.rows<Allocation>();
  std::stable_sort(changes.begin(), changes.end(),
                   [](const auto& a, const auto& b) { return a.time < b.time; });
  MemoryLedger ledger(source, timeline);
  for (const Allocation& change : changes) ledger.enter(change);
}

/// Their times come from the kernel driver. One that is far from the rank's life is not on its
/// clock, and would stretch the whole timeline.
void add_migrations(Source& source, Timeline& timeline) {
  const clocks::TickMap& ticks = source.ticks();
  const Nanos slack = 10 * second;
  bool untimed = false;
  for (const record::Migration& seen : source.rows<record::Migration>()) {
    auto row =
        source.timed(seen, timeline::Migration{.bytes = seen.bytes,
                                               .faults = seen.faults,
                                               .from_device = source.device(seen.from_device),
                                               .to_device = source.device(seen.to_device),
                                               .kind = seen.kind});
    if (seen.start == Ticks{} || row.start < ticks.first() - slack ||
        end_of(row) > ticks.last() + slack) {
      untimed = true;
      row.start = ticks.last();
      row.duration = 0;
    }
    timeline.add(row);
  }
  if (!untimed) return;
  auto& notes = timeline.rows<timeline::SourceNote>();
  const auto rank_of = &timeline::SourceNote::rank;
  for (timeline::SourceNote& note :
       std::span(std::ranges::lower_bound(notes, source.rank(), {}, rank_of),
                 std::ranges::upper_bound(notes, source.rank(), {}, rank_of))) {
    if (note.source == record::Source::unified_memory) {
      note.detail = timeline.intern("CUPTI gave migrations without usable times");
    }
  }
}

}  // namespace

void import_memory(std::vector<Source>& sources, matching::BufferLinks& buffers,
                   Timeline& timeline) {
  const CopyRouter router(sources);
  for (Source& source : sources) {
    const std::vector<AddressedCopy> copies = addressed_copies(source);
    add_buffers(source, buffers.take(source.rank()), copies, timeline);
    router.add_routes(source, copies, timeline);
    add_memory_use(source, timeline);
    add_migrations(source, timeline);
  }
}

}  // namespace tcmpi::assembly
