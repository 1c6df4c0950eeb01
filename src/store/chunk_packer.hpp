#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "store/planes.hpp"

struct z_stream_s;

namespace tcmpi::store {

/// Below this, the few bytes that end each piece weigh more than the time.
constexpr std::size_t fewest_rows_for_pieces = 512;

/// Makes the zlib stream that HDF5's shuffle and deflate filters read, at a fraction of their
/// cost. Each plane is a piece of its own: one value repeated is packed only once, the noise of a
/// measurement is not searched for patterns, and its lowest byte is not packed at all.
class ChunkPacker {
 public:
  /// Rank files are kept and copied, so they are small. A timeline can be made again.
  enum class Aim : bool { small, quick };

  explicit ChunkPacker(Aim aim = Aim::small);
  ChunkPacker(const ChunkPacker&) = delete;
  ChunkPacker& operator=(const ChunkPacker&) = delete;
  ~ChunkPacker();

  /// One column's planes, each of `rows` bytes. The result is valid until the next call.
  std::span<const std::byte> pack(std::span<const Plane> planes, std::size_t rows, bool noisy);

 private:
  struct Piece {
    std::vector<std::byte> bytes;
    unsigned long checksum = 0;
  };

  void append_deflated(std::span<const std::byte> plain, int level, int strategy,
                       std::vector<std::byte>& out);
  const Piece& repetition_of(std::byte fill, std::size_t rows);

  Aim aim_;
  std::unique_ptr<z_stream_s> stream_;
  std::map<std::pair<std::byte, std::size_t>, Piece> repetitions_;
  std::vector<std::byte> packed_;
};

}  // namespace tcmpi::store
