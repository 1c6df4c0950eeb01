#include "collectors/nccl/members.hpp"

#include <deque>
#include <string>
#include <unordered_map>

#include "base/posix.hpp"

namespace tcmpi::nccl {
namespace {

struct Registry {
  std::recursive_mutex mutex;
  std::deque<Member> members;
  std::unordered_map<std::uint64_t, Member*> by_id;
};

Registry& registry() {
  static auto* const only = new Registry;  // outlives every exit handler
  return *only;
}

std::string why_no_plugin() {
  const std::string plugin = environment("NCCL_PROFILER_PLUGIN");
  if (plugin.ends_with("/libtcmpi_nccl.so")) {
    return "NCCL did not take tcmpi's plugin, which needs version 2.27";
  }
  return "NCCL's profiler plugin is " + (plugin.empty() ? "libnccl-profiler.so" : plugin);
}

}  // namespace

void Member::show(const record::NcclMember& row) {
  shown_.state = {.id = row.id,
                  .collectives = collectives_,
                  .index = row.index | record::nccl_index_bit,
                  .size = row.size,
                  .position = row.position,
                  .leader = no_rank,
                  .kind = record::GroupKind::nccl};
}

std::uint64_t Member::next_collective(const ring::NcclSlot::Collective& collective) {
  const std::uint64_t sequence = collectives_++;
  if (shown_.state.index == (row_.index | record::nccl_index_bit)) {
    shown_.latest[sequence % shown_.latest.size()] = collective;
    std::atomic_ref(shown_.state.collectives).store(sequence + 1, std::memory_order_release);
  }
  return sequence;
}

std::uint64_t Member::next_transfer(record::NcclFunction function, int peer) {
  const std::lock_guard lock(mutex_);
  return transfers_[{function, peer}]++;
}

Member& add_member(collector::ThreadRecorder& recorder, record::NcclMember row, Witness witness) {
  const Unnoticed unnoticed;
  Registry& all = registry();
  const std::lock_guard lock(all.mutex);
  if (all.members.empty()) {
    recorder.note(record::Source::nccl, record::SourceState::recording,
                  witness == Witness::annotations ? why_no_plugin() : "");
  }
  row.index = all.members.size();
  recorder.append(row);
  ring::Whereabouts& shown = recorder.whereabouts();
  Member& member =
      all.members.emplace_back(row, witness, shown.nccl[row.index % shown.nccl.size()]);
  member.show(row);
  shown.nccl_members = all.members.size();
  return *(all.by_id[row.id] = &member);
}

Member& find_member(collector::ThreadRecorder& recorder, std::uint64_t id) {
  Registry& all = registry();
  const std::lock_guard lock(all.mutex);
  if (const auto known = all.by_id.find(id); known != all.by_id.end()) return *known->second;
  return add_member(recorder, {.id = id, .position = record::no_position}, Witness::annotations);
}

void learn_place(collector::ThreadRecorder& recorder, std::uint64_t id, int size, int position) {
  {
    // A plugin that is in use may have yet to hear of a communicator that starts in the background.
    Registry& all = registry();
    const std::lock_guard lock(all.mutex);
    if (!all.members.empty() && all.members.front().witness() != Witness::annotations) return;
  }
  Member& member = find_member(recorder, id);
  record::NcclMember row = member.row();
  row.size = size;
  row.position = position;
  member.show(row);
  recorder.append(row);
}

}  // namespace tcmpi::nccl
