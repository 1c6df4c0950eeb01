#include "store/chunk_unpacker.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <new>

#include "store/quick_deflate.hpp"

namespace tcmpi::store {
namespace {

using Bytes = std::span<const std::byte>;

constexpr std::array<std::uint8_t, 2> zlib_header{0x78, 0x01};
constexpr std::array<std::uint8_t, 5> empty_block{0x00, 0x00, 0x00, 0xff, 0xff};
constexpr std::array<std::uint8_t, 2> empty_last_block{0x03, 0x00};
constexpr std::size_t longest_repetition = 256;
constexpr std::size_t most_repetitions = 128;

bool starts_with(Bytes text, Bytes start) {
  return text.size() >= start.size() && std::memcmp(text.data(), start.data(), start.size()) == 0;
}

bool skip(Bytes& text, std::span<const std::uint8_t> start) {
  if (!starts_with(text, std::as_bytes(start))) return false;
  text = text.subspan(start.size());
  return true;
}

}  // namespace

ChunkUnpacker::ChunkUnpacker() : stream_(std::make_unique<z_stream>()) {
  if (inflateInit2(stream_.get(), -MAX_WBITS) != Z_OK) throw std::bad_alloc();
}

ChunkUnpacker::~ChunkUnpacker() { inflateEnd(stream_.get()); }

const ChunkUnpacker::Repetition* ChunkUnpacker::find_repetition(Bytes packed,
                                                                std::size_t rows) const {
  for (const Repetition& known : repetitions_) {
    if (known.rows == rows && starts_with(packed, known.packed)) return &known;
  }
  return nullptr;
}

std::size_t ChunkUnpacker::inflate_piece(Bytes packed, std::span<std::byte> plain) {
  constexpr int between_blocks_on_a_whole_byte = 128;
  z_stream& stream = *stream_;
  inflateReset(&stream);
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.avail_in = packed.size();
  stream.next_out = reinterpret_cast<Bytef*>(plain.data());
  stream.avail_out = plain.size();
  do {
    if (inflate(&stream, Z_BLOCK) != Z_OK) return 0;
  } while (stream.avail_out > 0 || stream.data_type != between_blocks_on_a_whole_byte);
  return packed.size() - stream.avail_in;
}

bool ChunkUnpacker::unpack(Bytes packed, std::size_t rows, std::span<Plane> planes,
                           std::byte*& room) {
  if (!skip(packed, zlib_header)) return false;
  unsigned long checksum = 1;
  for (Plane& plane : planes) {
    std::size_t taken = 0;
    std::uint32_t own_checksum = 0;
    if (const Repetition* known = find_repetition(packed, rows)) {
      plane = {.fill = known->fill};
      taken = known->packed.size();
      own_checksum = known->checksum;
    } else {
      taken = inflate_piece(packed, {room, rows});
      if (taken == 0) return false;
      own_checksum = checksum_of({room, rows});
      if (taken <= longest_repetition && std::memcmp(room, room + 1, rows - 1) == 0) {
        if (repetitions_.size() == most_repetitions) repetitions_.clear();
        repetitions_.push_back({{packed.data(), packed.data() + taken}, rows, *room, own_checksum});
        plane = {.fill = *room};
      } else {
        plane = {.bytes = room};
        room += rows;
      }
    }
    checksum = adler32_combine(checksum, own_checksum, static_cast<z_off_t>(rows));
    packed = packed.subspan(taken);
    skip(packed, empty_block);
  }
  if (!skip(packed, empty_last_block) || packed.size() != 4) return false;
  unsigned long stated = 0;
  for (const std::byte byte : packed) stated = stated << 8 | static_cast<unsigned long>(byte);
  return stated == checksum;
}

}  // namespace tcmpi::store
