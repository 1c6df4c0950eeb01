#pragma once

#include <memory>
#include <span>
#include <vector>

#include "store/planes.hpp"

struct z_stream_s;

namespace tcmpi::store {

/// Undoes ChunkPacker piece by piece. Most pieces are one value repeated, and those are known by
/// their packed bytes once they have been seen.
class ChunkUnpacker {
 public:
  ChunkUnpacker();
  ChunkUnpacker(const ChunkUnpacker&) = delete;
  ChunkUnpacker& operator=(const ChunkUnpacker&) = delete;
  ~ChunkUnpacker();

  /// Fills `planes`, each of `rows` bytes. Those that vary are put at `room`, which moves past
  /// them. False where the stream is damaged, or is not made of such pieces.
  bool unpack(std::span<const std::byte> packed, std::size_t rows, std::span<Plane> planes,
              std::byte*& room);

 private:
  struct Repetition {
    std::vector<std::byte> packed;
    std::size_t rows;
    std::byte fill;
    std::uint32_t checksum;
  };

  [[nodiscard]] const Repetition* find_repetition(std::span<const std::byte> packed,
                                                  std::size_t rows) const;

  /// How many of `packed` it took to fill `plain`, or 0.
  std::size_t inflate_piece(std::span<const std::byte> packed, std::span<std::byte> plain);

  std::unique_ptr<z_stream_s> stream_;
  std::vector<Repetition> repetitions_;
};

}  // namespace tcmpi::store
