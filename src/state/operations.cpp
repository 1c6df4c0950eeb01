#include "state/operations.hpp"

#include <algorithm>

#include "state/peek.hpp"

namespace tcmpi::state {
namespace {

using record::Needs;
using record::OperationKind;
using ring::IntentKind;

// The state is written several times a second, so it must stay small.
constexpr std::size_t most_awaited = 4096;
constexpr std::size_t most_others = 1024;
constexpr std::size_t most_freed_communicators = 16;
constexpr std::size_t most_histories = 32;

}  // namespace

Operations::Operations(const ring::Whereabouts& shown, const MessageBook& book,
                       const CodeNames& names, StateRows& rows)
    : shown_(shown), book_(book), names_(names), rows_(rows) {
  const std::size_t made =
      std::min<std::size_t>(shown.communicators_made, shown.communicators.size());
  for (const ring::CommunicatorSlot& slot : std::span(shown.communicators).first(made)) {
    communicators_.push_back(peek(slot));
  }
  std::sort(communicators_.begin(), communicators_.end(),
            [](const auto& a, const auto& b) { return a.state.index > b.state.index; });
  std::size_t freed = 0;
  std::erase_if(communicators_, [&](const ring::CommunicatorSlot& slot) {
    return slot.use != ring::SlotUse::live &&
           (slot.use != ring::SlotUse::freed || ++freed > most_freed_communicators);
  });
}

void Operations::add_awaited(const Wish& wish, StringId function, record::ThreadState& thread) {
  const ring::Intent& intent = wish.intents[0];
  const record::OpenOperation row{.thread = thread.thread, .function = thread.function};
  thread.needs = Needs::all;
  switch (const IntentKind kind = intent.kind_in(function)) {
    case IntentKind::exchange:
      add_blocking(wish.intents[1], OperationKind::receive, row);
      [[fallthrough]];
    case IntentKind::send:
      return add_blocking(intent, OperationKind::send, row);
    case IntentKind::receive:
      return add_blocking(intent, OperationKind::receive, row);
    case IntentKind::probe:
      return add_blocking(intent, OperationKind::probe, row);
    case IntentKind::collective:
    case IntentKind::rooted:
      return add_blocking({.communicator = intent.communicator,
                           .peer = kind == IntentKind::rooted ? intent.peer : record::no_position},
                          OperationKind::collective, row);
    case IntentKind::any_request:
      thread.needs = Needs::any;
      [[fallthrough]];
    case IntentKind::all_requests:
      return add_requests(wish, thread.thread);
    case IntentKind::abort:
      thread.needs = Needs::abort;
      thread.code = intent.tag;
      return;
    default:
      thread.needs = Needs::unknown;
  }
}

void Operations::add_blocking(const ring::Intent& intent, OperationKind kind,
                              record::OpenOperation row) {
  const bool is_message = kind != OperationKind::collective;
  const bool from_anyone = is_message && intent.peer == peek(shown_.any_source);
  if (is_message && intent.peer < 0 && !from_anyone) return;  // MPI_PROC_NULL
  row.peer = from_anyone ? any_rank : no_rank;
  row.position = record::no_position;
  const auto slot =
      std::find_if(communicators_.begin(), communicators_.end(), [&](const auto& one) {
        return one.use == ring::SlotUse::live && one.handle == intent.communicator;
      });
  if (slot != communicators_.end()) {
    // MPI has not checked the arguments yet.
    const std::int32_t peers =
        slot->state.remote_size > 0 ? slot->state.remote_size : slot->state.size;
    if (intent.peer >= 0 && intent.peer < peers) row.position = intent.peer;
    row.kind = kind;
    row.communicator = slot->state.index;
    row.sequence = is_message ? 0 : slot->state.collectives;
    row.tag = is_message && intent.tag == peek(shown_.any_tag) ? record::any_tag : intent.tag;
    awaited_communicators_.insert(row.communicator);
  }
  rows_.add(row);
}

void Operations::add_requests(const Wish& wish, ThreadId thread) {
  const auto count = static_cast<std::size_t>(std::max(wish.intents[0].peer, 0));
  std::span<const ring::HandleKey> keys = wish.requests;
  if (count > keys.size() && peek(shown_.concurrent) == 0) keys = shown_.many_requests;
  bool any_unknown = count > keys.size();
  for (const ring::HandleKey& place : keys.first(std::min(count, keys.size()))) {
    const ring::HandleKey key = peek(place);
    if (key == peek(shown_.no_request)) continue;
    const std::uint64_t entry = peek(shown_.requests[ring::Whereabouts::place_of(key)]);
    const auto serial = static_cast<MessageBook::Serial>(entry);
    if (entry >> 32 != key || book_.find(serial) == nullptr || awaited_.size() == most_awaited) {
      any_unknown = true;
    } else if (awaited_.insert(serial).second) {
      add_posted(serial, thread);
    }
  }
  if (any_unknown) {
    rows_.add(
        record::OpenOperation{.thread = thread, .peer = no_rank, .position = record::no_position});
  }
}

void Operations::add_posted(MessageBook::Serial serial, ThreadId thread) {
  record::OpenOperation row = *book_.find(serial);
  row.thread = thread;
  row.position = record::no_position;
  row.function = rows_.intern(names_.function(row.function));
  row.posted = 1;
  if (row.kind != OperationKind::collective) row.sequence = serial;
  if (thread != 0) awaited_communicators_.insert(row.communicator);
  rows_.add(row);
}

bool Operations::add_others() {
  const std::vector<MessageBook::Serial> open = book_.open_operations();
  if (open.size() > awaited_.size() + most_others) return false;
  for (const MessageBook::Serial serial : open) {
    if (!awaited_.contains(serial)) add_posted(serial, 0);
  }
  return true;
}

std::vector<std::uint32_t> Operations::add_communicators() {
  std::vector<std::uint32_t> indexes;
  std::size_t histories = 0;
  for (const ring::CommunicatorSlot& slot : communicators_) {
    const std::uint32_t index = slot.state.index;
    indexes.push_back(index);
    rows_.add(slot.state);
    if (slot.state.collectives == 0) continue;
    const bool is_oldest = &slot == &communicators_.back();  // the world
    if (++histories > most_histories && !is_oldest && !awaited_communicators_.contains(index)) {
      continue;
    }
    for (record::RecentCollective recent : book_.recent_collectives(index)) {
      recent.function = rows_.intern(names_.function(recent.function));
      rows_.add(recent);
    }
  }
  add_nccl();
  std::reverse(indexes.begin(), indexes.end());
  return indexes;
}

void Operations::add_nccl() {
  const std::size_t members = std::min<std::size_t>(shown_.nccl_members, shown_.nccl.size());
  for (const ring::NcclSlot& shared : std::span(shown_.nccl).first(members)) {
    const ring::NcclSlot slot = peek(shared);
    rows_.add(slot.state);
    // Those that were being overwritten meanwhile are left out.
    const std::uint64_t next = peek(shared.state).collectives + 1;
    const std::uint64_t first = next - std::min<std::uint64_t>(next, slot.latest.size());
    for (std::uint64_t sequence = first;
         sequence < slot.state.collectives && sequence - first < slot.latest.size(); ++sequence) {
      const ring::NcclSlot::Collective& one = slot.latest[sequence % slot.latest.size()];
      const bool named = one.function != record::NcclFunction::unknown;
      rows_.add(record::RecentCollective{
          .sequence = sequence,
          .bytes = one.bytes,
          .age = rows_.time_since(one.time),
          .communicator = slot.state.index,
          .root = one.root,
          .function = named ? rows_.intern("nccl" + std::string(name_of(one.function))) : 0});
    }
  }
}

}  // namespace tcmpi::state
