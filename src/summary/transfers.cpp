#include "summary/transfers.hpp"

#include "summary/byte_sum.hpp"

namespace tcmpi::summary {
namespace {

using record::TransferKind;

void count(record::TransferTotal& total, std::int64_t sent, std::int64_t received) {
  ++total.count;
  total.bytes_sent = byte_sum(total.bytes_sent, sent);
  const bool unknown = received < 0 || total.bytes_received < 0;
  total.bytes_received = unknown ? record::unknown_bytes : byte_sum(total.bytes_received, received);
}

}  // namespace

record::TransferTotal& Transfers::total(const Key& key) {
  const record::TransferTotal none{
      .name = key.name, .peer = key.peer, .size = key.size, .kind = key.kind};
  return totals_.try_emplace(key, none).first->second;
}

void Transfers::add(const record::Batch& batch, const RecordedClock& clock, Names& names) {
  for (const auto& post : batch.rows<record::MpiPost>()) add_post(post);
  for (const auto& part : batch.rows<record::MpiCollective>()) add_collective(part, names);
  for (const auto& access : batch.rows<record::MpiFileAccess>()) add_file_access(access, names);
  for (const auto& access : batch.rows<record::MpiOneSided>()) add_one_sided(access);
  for (const auto& completion : batch.rows<record::MpiCompletion>()) add_completion(completion);
  // Last, because a call is recorded after all that it did.
  for (const auto& call : batch.rows<record::MpiCall>()) add_call(clock.applied_to(call));
}

void Transfers::add_post(const record::MpiPost& post) {
  const bool sends = post.direction == record::Direction::send;
  const bool recorded = post.call != record::unrecorded_call;
  const Key key{sends ? TransferKind::send : TransferKind::receive, post.peer};
  if (recorded && sends) count(total(key), post.bytes, 0);
  if (recorded && !sends && post.completed != 0) count(total(key), 0, post.bytes);
  if (post.completed != 0) return;
  Operation& operation = open_[post.operation];
  operation.posted = true;
  if (recorded) operation.key = key;
  close_if_whole(post.operation);
}

void Transfers::add_collective(const record::MpiCollective& part, Names& names) {
  const Key key{TransferKind::collective, no_rank, names.keep(part.function), part.size};
  count(total(key), part.bytes_sent, part.bytes_received);
  total(key).led += part.leads;
  time_operation(key, part.operation, part.call, part.completed != 0);
}

void Transfers::add_file_access(const record::MpiFileAccess& access, Names& names) {
  Key key{TransferKind::file_open, no_rank, names.keep_if_room(access.file)};
  if (access.access == record::Access::read) key.kind = TransferKind::file_read;
  if (access.access == record::Access::write) key.kind = TransferKind::file_write;
  if (key.kind != TransferKind::file_read) {
    count(total(key), access.bytes, 0);
  } else if (access.completed != 0) {
    count(total(key), 0, access.bytes);
  }
  time_operation(key, access.operation, access.call, access.completed != 0);
}

void Transfers::add_one_sided(const record::MpiOneSided& access) {
  if (includes(access.flow, record::Flow::to_target)) {
    count(total({TransferKind::to_target, access.target}), access.bytes_sent, 0);
  }
  if (includes(access.flow, record::Flow::from_target)) {
    count(total({TransferKind::from_target, access.target}), 0, access.bytes_received);
  }
}

void Transfers::time_operation(const Key& key, record::OperationId id, record::CallId call,
                               bool completed) {
  if (completed) {
    finished_by_call_.emplace(call, key);
    return;
  }
  Operation& operation = open_[id];
  operation.key = key;
  operation.posted = true;
  operation.call = call;
  ++operation.calls_awaited;
  open_by_call_.emplace(call, id);
}

void Transfers::add_completion(const record::MpiCompletion& completion) {
  Operation& operation = open_[completion.operation];
  operation.completion = completion;
  const bool may_be_timed = !operation.posted || operation.call != 0;
  if (may_be_timed && completion.call != record::unrecorded_call) {
    ++operation.calls_awaited;
    open_by_call_.emplace(completion.call, completion.operation);
  }
  close_if_whole(completion.operation);
}

void Transfers::add_call(const record::MpiCall& call) {
  while (!finished_by_call_.empty()) {
    const auto finished = finished_by_call_.extract(call.id);
    if (!finished) break;
    total(finished.mapped()).time += call.duration;
  }
  while (!open_by_call_.empty()) {
    const auto awaited = open_by_call_.extract(call.id);
    if (!awaited) break;
    Operation& operation = open_[awaited.mapped()];
    const bool posts = operation.call == call.id;
    if (posts) operation.start = call.start;
    if (!posts || !operation.end) operation.end = call.start + call.duration;
    --operation.calls_awaited;
    close_if_whole(awaited.mapped());
  }
}

void Transfers::close_if_whole(record::OperationId id) {
  const auto entry = open_.find(id);
  const Operation& operation = entry->second;
  if (!operation.posted || !operation.completion || operation.calls_awaited > 0) return;
  if (std::optional<Key> key = operation.key) {
    const record::MpiCompletion& end = *operation.completion;
    const bool done = end.outcome == record::Outcome::done;
    if (key->kind == TransferKind::send && end.outcome == record::Outcome::cancelled) {
      --total(*key).count;
      total(*key).bytes_sent -= end.bytes;
    } else if (key->kind == TransferKind::receive && done) {
      key->peer = end.peer;
      count(total(*key), 0, end.bytes);
    } else if (key->kind == TransferKind::file_read) {
      count(total(*key), 0, done ? end.bytes : record::unknown_bytes);
    }
    if (operation.start && operation.end) total(*key).time += *operation.end - *operation.start;
  }
  open_.erase(entry);
}

void Transfers::write(record::Batch& batch) const {
  for (const auto& entry : totals_) {
    if (entry.second.count > 0) batch.add(entry.second);
  }
  for (const auto& [id, operation] : open_) {
    if (!operation.key || operation.key->kind != TransferKind::file_read) continue;
    batch.add(record::TransferTotal{.count = 1,
                                    .bytes_received = record::unknown_bytes,
                                    .name = operation.key->name,
                                    .peer = no_rank,
                                    .kind = TransferKind::file_read});
  }
}

}  // namespace tcmpi::summary
