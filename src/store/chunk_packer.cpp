#include "store/chunk_packer.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <new>
#include <stdexcept>

#include "store/quick_deflate.hpp"

namespace tcmpi::store {
namespace {

constexpr std::array zlib_header{std::byte{0x78}, std::byte{0x01}};
constexpr std::array empty_last_block{std::byte{0x03}, std::byte{0x00}};
constexpr int raw_stream = -MAX_WBITS;
constexpr int usual_memory = 8;
constexpr std::size_t room_for_flush = 16;

std::vector<std::byte> joined(std::span<const Plane> planes, std::size_t rows) {
  std::vector<std::byte> plain;
  for (const Plane& plane : planes) {
    if (plane.bytes == nullptr) {
      plain.insert(plain.end(), rows, plane.fill);
    } else {
      plain.insert(plain.end(), plane.bytes, plane.bytes + rows);
    }
  }
  return plain;
}

}  // namespace

ChunkPacker::ChunkPacker(Aim aim) : aim_(aim), stream_(std::make_unique<z_stream>()) {
  if (deflateInit2(stream_.get(), Z_BEST_SPEED, Z_DEFLATED, raw_stream, usual_memory,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

ChunkPacker::~ChunkPacker() { deflateEnd(stream_.get()); }

/// The piece refers to nothing before it and ends on a whole byte, so any other may follow.
void ChunkPacker::append_deflated(std::span<const std::byte> plain, int level, int strategy,
                                  std::vector<std::byte>& out) {
  z_stream& stream = *stream_;
  const std::size_t start = out.size();
  out.resize(start + compressBound(plain.size()) + room_for_flush);
  deflateReset(&stream);
  stream.next_out = reinterpret_cast<Bytef*>(&out[start]);
  stream.avail_out = out.size() - start;
  const int prepared = deflateParams(&stream, level, strategy);
  stream.next_in = reinterpret_cast<const Bytef*>(plain.data());
  stream.avail_in = plain.size();
  if (prepared != Z_OK || deflate(&stream, Z_SYNC_FLUSH) != Z_OK || stream.avail_out == 0) {
    throw std::logic_error("zlib has failed to pack a chunk");
  }
  out.resize(out.size() - stream.avail_out);
}

const ChunkPacker::Piece& ChunkPacker::repetition_of(std::byte fill, std::size_t rows) {
  Piece& piece = repetitions_[{fill, rows}];
  if (piece.bytes.empty()) {
    const std::vector<std::byte> plain(rows, fill);
    append_deflated(plain, Z_BEST_SPEED, Z_RLE, piece.bytes);
    piece.bytes.shrink_to_fit();
    piece.checksum = checksum_of(plain);
  }
  return piece;
}

std::span<const std::byte> ChunkPacker::pack(std::span<const Plane> planes, std::size_t rows,
                                             bool noisy) {
  packed_.assign(zlib_header.begin(), zlib_header.end());
  unsigned long checksum = 1;
  const auto add = [&](std::span<const std::byte> plain, int level, int strategy) {
    if (aim_ == Aim::small || level == Z_NO_COMPRESSION || !deflate_quickly(plain, packed_)) {
      append_deflated(plain, level, strategy, packed_);
    }
    checksum = adler32_combine(checksum, checksum_of(plain), std::ssize(plain));
  };
  if (rows < fewest_rows_for_pieces) {
    add(joined(planes, rows), Z_BEST_SPEED, Z_DEFAULT_STRATEGY);
    planes = {};
  }
  for (const Plane& plane : planes) {
    if (plane.bytes == nullptr) {
      const Piece& piece = repetition_of(plane.fill, rows);
      packed_.insert(packed_.end(), piece.bytes.begin(), piece.bytes.end());
      checksum = adler32_combine(checksum, piece.checksum, static_cast<z_off_t>(rows));
    } else {
      add({plane.bytes, rows}, noisy && &plane == planes.data() ? Z_NO_COMPRESSION : Z_BEST_SPEED,
          noisy ? Z_RLE : Z_DEFAULT_STRATEGY);
    }
  }
  packed_.insert(packed_.end(), empty_last_block.begin(), empty_last_block.end());
  for (int shift = 24; shift >= 0; shift -= 8) {
    packed_.push_back(static_cast<std::byte>(checksum >> shift));
  }
  return packed_;
}

}  // namespace tcmpi::store
