#pragma once

#include <bitset>
#include <functional>
#include <span>

#include "records/batch.hpp"
#include "ring/layout.hpp"

namespace tcmpi::ring {

/// The parent's end of a ring. It trusts nothing in there: a wild program may have written over it.
class Reader {
 public:
  using Deliver = std::function<void(const record::Batch&)>;

  explicit Reader(Ring& ring) : ring_(ring) {}

  /// Delivers all that was committed since the last call, each thread's records in their order.
  void drain(const Deliver& deliver);

  /// The calls and folds that threads had open at `end`. Only for a process that has ended.
  [[nodiscard]] record::Batch unfinished(Ticks end) const;

 private:
  void read_block(std::size_t index);
  bool parse(std::span<const std::byte> bytes);
  /// Where the text ends, or null where it is not whole.
  const std::byte* parse_text(std::span<const std::byte> bytes);

  Ring& ring_;
  std::array<std::uint32_t, block_count> consumed_{};
  std::bitset<block_count> overwritten_;  ///< headers that have been counted as a loss
  record::Batch batch_;
};

}  // namespace tcmpi::ring
