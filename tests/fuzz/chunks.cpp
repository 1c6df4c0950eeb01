// Our own unpacker of HDF5's chunks takes all that the packer makes, and nothing that zlib does not
// read in the same way.
#include <zlib.h>

#include <cstring>
#include <optional>
#include <random>

#include "choices.hpp"
#include "store/chunk_packer.hpp"
#include "store/chunk_unpacker.hpp"

namespace tcmpi::fuzz {
namespace {

using Bytes = std::vector<std::byte>;

std::optional<Bytes> unpacked(const Bytes& packed, std::size_t rows, std::size_t width,
                              store::ChunkUnpacker& unpacker) {
  Bytes room(rows * width);
  std::byte* next = room.data();
  std::vector<store::Plane> planes(width);
  if (!unpacker.unpack(packed, rows, planes, next)) return std::nullopt;
  Bytes plain;
  for (const store::Plane& plane : planes) {
    plain.insert(plain.end(), rows, plane.fill);
    if (plane.bytes != nullptr) std::memcpy(&plain[plain.size() - rows], plane.bytes, rows);
  }
  return plain;
}

std::optional<Bytes> unpacked_by_zlib(const Bytes& packed, uLongf size) {
  Bytes plain(size);
  const int result = uncompress(reinterpret_cast<Bytef*>(plain.data()), &size,
                                reinterpret_cast<const Bytef*>(packed.data()), packed.size());
  return result == Z_OK && size == plain.size() ? std::optional(plain) : std::nullopt;
}

void run(Choices choose) {
  const std::size_t rows =
      choose.below(16) == 0 ? 32'768 : store::fewest_rows_for_pieces + choose.below(256);
  const std::size_t width = std::size_t{1} << choose.below(4);
  std::minstd_rand random(choose.below(256));
  Bytes plain(rows * width);
  std::vector<store::Plane> planes(width);
  for (std::size_t plane = 0; plane < width; ++plane) {
    const std::uint64_t values = choose.below(2) == 0 ? 1 : 1 + choose.below(256);
    const std::uint64_t lowest = random() % 2;
    const std::span<std::byte> bytes = std::span(plain).subspan(plane * rows, rows);
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(lowest + random() % values);
    planes[plane] = {values == 1 ? nullptr : bytes.data(), bytes.front()};
  }
  store::ChunkPacker packer(static_cast<store::ChunkPacker::Aim>(choose.below(2)));
  const auto sound = packer.pack(planes, rows, choose.below(2) == 0);
  store::ChunkUnpacker unpacker;
  require(unpacked({sound.begin(), sound.end()}, rows, width, unpacker) == plain,
          "a sound chunk comes back");

  while (choose.remain()) {
    std::string text(reinterpret_cast<const char*>(sound.data()), sound.size());
    choose.damage(text);
    const auto bytes = std::as_bytes(std::span(text));
    const Bytes damaged(bytes.begin(), bytes.end());
    const std::optional<Bytes> ours = unpacked(damaged, rows, width, unpacker);
    require(!ours || ours == unpacked_by_zlib(damaged, plain.size()), "zlib agrees");
  }
}

}  // namespace
}  // namespace tcmpi::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tcmpi::fuzz::run({data, size});
  return 0;
}
