#include "store/quick_deflate.hpp"

#ifdef TCMPI_HAS_ISAL
#include <isa-l/igzip_lib.h>

#include <array>
#include <memory>

namespace tcmpi::store {
namespace {

constexpr std::size_t room_for_headers = 1024;

struct Deflater {
  isal_zstream stream;
  std::array<std::uint8_t, ISAL_DEF_LVL1_DEFAULT> tables;
};

}  // namespace

bool deflate_quickly(std::span<const std::byte> plain, std::vector<std::byte>& out) {
  thread_local const auto deflater = std::make_unique<Deflater>();
  isal_zstream& stream = deflater->stream;
  const std::size_t start = out.size();
  out.resize(start + plain.size() + room_for_headers);
  isal_deflate_stateless_init(&stream);
  stream.level = 1;
  stream.level_buf = deflater->tables.data();
  stream.level_buf_size = deflater->tables.size();
  stream.flush = FULL_FLUSH;
  stream.next_in = reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(plain.data()));
  stream.avail_in = plain.size();
  stream.next_out = reinterpret_cast<std::uint8_t*>(&out[start]);
  stream.avail_out = out.size() - start;
  const bool packed = isal_deflate_stateless(&stream) == COMP_OK && stream.avail_in == 0;
  out.resize(packed ? out.size() - stream.avail_out : start);
  return packed;
}

std::uint32_t checksum_of(std::span<const std::byte> plain) {
  return isal_adler32(1, reinterpret_cast<const unsigned char*>(plain.data()), plain.size());
}

}  // namespace tcmpi::store

#else
#include <zlib.h>

namespace tcmpi::store {

bool deflate_quickly(std::span<const std::byte> /*plain*/, std::vector<std::byte>& /*out*/) {
  return false;
}

std::uint32_t checksum_of(std::span<const std::byte> plain) {
  return adler32_z(1, reinterpret_cast<const Bytef*>(plain.data()), plain.size());
}

}  // namespace tcmpi::store
#endif
