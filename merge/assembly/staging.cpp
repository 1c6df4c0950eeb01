// Follows, by address, what last wrote each part of the host's memory. With time running backwards,
// the same search finds what reads it next.
#include <algorithm>
#include <map>
#include <utility>

#include "assembly/memory.hpp"

namespace tcmpi::assembly {
namespace {

using matching::LinkedBuffer;
using record::CopyKind;
using record::Direction;
using timeline::no_row;
using timeline::RowId;

// Bounds the search for each buffer.
constexpr int most_copies_per_buffer = 1024;

/// A copy or an MPI call reads or writes the host's memory.
struct Touch {
  Nanos time;
  std::uint64_t start;
  std::uint64_t end;
  bool writes;
  RowId copy = no_row;  ///< one of the program's own, with a GPU at its other end
  LinkedBuffer* buffer = nullptr;
};

using StagingCopies = std::map<RowId, timeline::StagingCopy>;

/// For each address, the copy that touched it last, if one did.
class Coverage {
 public:
  void clear(std::uint64_t start, std::uint64_t end) {
    cut_at(start);
    cut_at(end);
    pieces_.erase(pieces_.lower_bound(start), pieces_.lower_bound(end));
  }

  void cover(std::uint64_t start, std::uint64_t end, RowId copy) {
    clear(start, end);
    pieces_[start] = {end, ++copies_, copy};
  }

  /// The last of the copies that together cover all of it, or none.
  [[nodiscard]] RowId last_over(std::uint64_t start, std::uint64_t end) const {
    auto piece = pieces_.upper_bound(start);
    if (piece == pieces_.begin() || (--piece)->second.end <= start) return no_row;
    Piece last;
    for (int count = 0; count < most_copies_per_buffer; ++count, ++piece) {
      if (piece == pieces_.end() || piece->first > start) break;
      if (piece->second.order > last.order) last = piece->second;
      start = piece->second.end;
      if (start >= end) return last.copy;
    }
    return no_row;
  }

  /// Notes that a message took all this, which must be covered. Each byte of a copy counts once.
  void use(std::uint64_t start, std::uint64_t end, StagingCopies& used) {
    cut_at(start);
    cut_at(end);
    for (auto entry = pieces_.find(start); entry != pieces_.end() && entry->first < end; ++entry) {
      Piece& piece = entry->second;
      timeline::StagingCopy& copy = used[piece.copy];
      copy.copy = piece.copy;
      if (!std::exchange(piece.used, true)) copy.bytes += piece.end - entry->first;
      copy.largest_message = std::max(copy.largest_message, end - start);
    }
  }

 private:
  struct Piece {
    std::uint64_t end = 0;
    std::uint64_t order = 0;
    RowId copy = no_row;
    bool used = false;
  };

  void cut_at(std::uint64_t address) {
    auto piece = pieces_.lower_bound(address);
    if (piece == pieces_.begin() || (--piece)->second.end <= address) return;
    pieces_[address] = piece->second;
    piece->second.end = address;
  }

  std::map<std::uint64_t, Piece> pieces_;  ///< by their starts; none overlap
  std::uint64_t copies_ = 0;
};

void add_touches(const AddressedCopy& addressed, const timeline::Timeline& timeline,
                 std::vector<Touch>& touches) {
  const timeline::Copy& copy = timeline.rows<timeline::Copy>()[addressed.row];
  if (addressed.call.caller != record::Caller::program || copy.bytes == 0) return;
  // The call is on the same clock as MPI's, which the GPU's work only roughly is.
  const Nanos time =
      copy.call != no_row ? timeline.rows<timeline::CudaCall>()[copy.call].start : copy.start;
  const auto add = [&](std::uint64_t address, bool writes, RowId row) {
    if (address != 0) touches.push_back({time, address, address + copy.bytes, writes, row});
  };
  if (copy.kind == CopyKind::host_to_device) add(addressed.call.from, false, addressed.row);
  if (copy.kind == CopyKind::device_to_host) add(addressed.call.to, true, addressed.row);
  if (copy.kind == CopyKind::host_to_host) add(addressed.call.to, true, no_row);
}

void add_touch(LinkedBuffer& buffer, const timeline::Timeline& timeline,
               std::vector<Touch>& touches) {
  const record::MpiBuffer& seen = *buffer.seen;
  const bool on_host =
      seen.memory == record::Memory::pageable || seen.memory == record::Memory::pinned;
  if (!on_host || buffer.call == no_row || buffer.bytes <= 0) return;
  const timeline::MpiCall& call = timeline.rows<timeline::MpiCall>()[buffer.call];
  const bool receives = seen.direction == Direction::receive;
  touches.push_back({receives ? end_of(call) : call.start, seen.address,
                     seen.address + static_cast<std::uint64_t>(buffer.bytes), receives, no_row,
                     &buffer});
}

/// Sends come after the copies that write them, and receives after those that read them.
void sweep(const std::vector<Touch>& touches, Direction direction, StagingCopies& used) {
  const bool copies_write = direction == Direction::send;
  Coverage coverage;
  for (const Touch& touch : touches) {
    if (touch.buffer != nullptr && touch.buffer->row.direction == direction) {
      touch.buffer->row.staging = coverage.last_over(touch.start, touch.end);
      if (touch.buffer->row.staging != no_row) coverage.use(touch.start, touch.end, used);
    }
    if (touch.copy != no_row && touch.writes == copies_write) {
      coverage.cover(touch.start, touch.end, touch.copy);
    } else if (touch.writes) {
      coverage.clear(touch.start, touch.end);
    }
  }
}

}  // namespace

void find_staging(std::vector<LinkedBuffer>& buffers, const std::vector<AddressedCopy>& copies,
                  timeline::Timeline& timeline) {
  if (buffers.empty() || copies.empty()) return;
  std::vector<Touch> touches;
  for (LinkedBuffer& buffer : buffers) add_touch(buffer, timeline, touches);
  for (const AddressedCopy& copy : copies) add_touches(copy, timeline, touches);
  // A damaged address can make one wrap around.
  std::erase_if(touches, [](const Touch& touch) { return touch.end <= touch.start; });
  std::stable_sort(touches.begin(), touches.end(),
                   [](const Touch& a, const Touch& b) { return a.time < b.time; });
  StagingCopies used;
  sweep(touches, Direction::send, used);
  std::reverse(touches.begin(), touches.end());
  sweep(touches, Direction::receive, used);
  for (const auto& entry : used) timeline.add(entry.second);
}

}  // namespace tcmpi::assembly
