// What a journal's writer and its readers agree on. docs/file-format.md describes it.
#pragma once

#include <zlib.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace tcmpi::store {

inline std::string signature_of(std::int64_t version) {
  return "tcmpi journal " + std::to_string(version) + "\n";
}

constexpr std::uint32_t info_kind = 1000;
constexpr std::uint32_t strings_kind = 1001;

/// The last block, which each append overwrites. It holds further blocks, then zeros, and ends with
/// its own whole size in four bytes, so that it can be found from the file's end.
constexpr std::uint32_t tail_kind = 1002;
constexpr std::size_t largest_tail = 1UL << 20;

struct BlockHeader {
  std::uint32_t checksum;  ///< of the rest of the header and the payload
  std::uint32_t kind;
  std::uint32_t rows;  ///< in a tail, its blocks
  std::uint32_t size;
};

inline std::uint32_t checksum_of(std::string_view block) {
  block.remove_prefix(sizeof BlockHeader::checksum);
  return crc32_z(0, reinterpret_cast<const Bytef*>(block.data()), block.size());
}

/// Reads the numbers and texts of an info or a strings block.
class Decoder {
 public:
  Decoder(std::string_view bytes, const std::string& name) : bytes_(bytes), name_(name) {}

  std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && !bytes_.empty(); shift += 7) {
      const auto byte = static_cast<std::uint8_t>(bytes_.front());
      bytes_.remove_prefix(1);
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value >> 1 ^ (0 - (value & 1));
    }
    fail();
  }

  void get(std::int64_t& value) { value = static_cast<std::int64_t>(number()); }

  void get(std::string& text) {
    const std::uint64_t length = number();
    if (length > bytes_.size()) fail();
    text = bytes_.substr(0, length);
    bytes_.remove_prefix(length);
  }

  [[noreturn]] void fail() const { throw Error(name_ + " is damaged"); }

 private:
  std::string_view bytes_;
  const std::string& name_;
};

}  // namespace tcmpi::store
