#include "matching/buffers.hpp"

#include <algorithm>
#include <utility>

namespace tcmpi::matching {
namespace {

using record::Direction;
using record::MpiBuffer;
using timeline::no_row;

bool precedes(const MpiBuffer* a, const MpiBuffer* b) {
  const auto key = [](const MpiBuffer& one) {
    return std::tuple(one.operation, one.operation == 0 ? one.call : 0, one.direction);
  };
  return key(*a) < key(*b);
}

timeline::Buffer row_of(Rank rank, RowId timeline::Buffer::*table, RowId id) {
  timeline::Buffer row{no_row, no_row, no_row, no_row, no_row, rank};
  row.*table = id;
  return row;
}

}  // namespace

void BufferLinks::add_rank(const Recording& recording) {
  if (recording.info.rank >= std::ssize(ranks_)) ranks_.resize(recording.info.rank + 1);
  auto& sorted = ranks_[recording.info.rank].sorted;
  for (const MpiBuffer& buffer : recording.rows<MpiBuffer>()) sorted.push_back(&buffer);
  sort_mostly_sorted(sorted, precedes);
}

void BufferLinks::add(const MpiBuffer& wanted, timeline::Buffer row, std::int64_t bytes,
                      RowId call) {
  if (row.rank < 0 || row.rank >= std::ssize(ranks_) || bytes == 0) return;
  OfRank& rank = ranks_[row.rank];
  const auto found = std::lower_bound(rank.sorted.begin(), rank.sorted.end(), &wanted, precedes);
  if (found == rank.sorted.end() || precedes(&wanted, *found)) return;
  row.memory = (*found)->memory;
  row.direction = wanted.direction;
  rank.linked.push_back({*found, row, bytes, call});
}

void BufferLinks::link(RowId id, const timeline::Message& message, Direction end,
                       record::OperationId operation) {
  if (ranks_.empty()) return;
  const bool sends = end == Direction::send;
  add({.operation = operation, .direction = end},
      row_of(sends ? message.sender : message.receiver, &timeline::Buffer::message, id),
      message.bytes, sends ? message.send_call : message.receive_end_call);
}

void BufferLinks::link(RowId id, const timeline::CollectivePart& part,
                       record::OperationId operation) {
  const timeline::Buffer row = row_of(part.rank, &timeline::Buffer::collective_part, id);
  add({.operation = operation, .direction = Direction::send}, row, part.bytes_sent, part.call);
  add({.operation = operation, .direction = Direction::receive}, row, part.bytes_received,
      part.end_call);
}

void BufferLinks::link(RowId id, const timeline::OneSided& access, record::CallId call) {
  const timeline::Buffer row = row_of(access.rank, &timeline::Buffer::one_sided, id);
  add({.call = call, .direction = Direction::send}, row, access.bytes_sent, access.call);
  add({.call = call, .direction = Direction::receive}, row, access.bytes_received, access.call);
}

std::vector<LinkedBuffer> BufferLinks::take(Rank rank) {
  if (rank >= std::ssize(ranks_)) return {};
  return std::exchange(ranks_[rank], {}).linked;
}

}  // namespace tcmpi::matching
