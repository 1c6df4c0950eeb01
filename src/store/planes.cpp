// A column is encoded as a byte with a bit for each plane that varies, its first value, and then
// those planes.
#include "store/planes.hpp"

#include <algorithm>
#include <bit>

namespace tcmpi::store {
namespace {

template <class Bits>
Bits load(const std::byte* place) {
  Bits bits{};
  std::memcpy(&bits, place, sizeof bits);
  return bits;
}

}  // namespace

std::vector<std::byte> differing_bits(std::span<const std::byte> rows, std::size_t row_size) {
  // Eight rows at a time give the compiler a loop that is long enough for vectors.
  const std::size_t stride = 8 * row_size;
  std::vector<std::byte> pattern(stride);
  std::vector<std::byte> found(stride);
  for (std::size_t at = 0; at < stride; ++at)
    pattern[at] = at < row_size ? rows[at] : pattern[at - row_size];
  for (std::size_t start = 0; start < rows.size(); start += stride) {
    const std::size_t length = std::min(stride, rows.size() - start);
    const std::byte* __restrict piece = &rows[start];
    const std::byte* __restrict first = pattern.data();
    std::byte* __restrict bits = found.data();
    for (std::size_t at = 0; at < length; ++at) bits[at] |= piece[at] ^ first[at];
  }
  for (std::size_t at = stride; at-- > row_size;) found[at - row_size] |= found[at];
  found.resize(row_size);
  return found;
}

template <class Bits>
void PlaneCoder::encode_column(std::size_t index, std::span<const std::byte> rows, bool alike,
                               std::string& out) {
  const Column& column = schema_->columns[index];
  const std::size_t row_size = schema_->row_size;
  const std::size_t count = alike && !column.style.delta ? 1 : rows.size() / row_size;
  // In halves, since bytes are picked much faster from narrow values, and the upper seldom vary.
  using Half = std::conditional_t<sizeof(Bits) == 8, std::uint32_t, Bits>;
  static thread_local std::vector<Half> storage;
  storage.resize(std::max(storage.size(), 2 * count));
  Half* __restrict lower = storage.data();
  Half* __restrict upper = lower + count;

  const std::byte* field = &rows[column.offset];
  const Bits kept_of_previous = column.style.delta ? ~Bits{} : Bits{};
  auto previous = static_cast<Bits>(previous_[index]);
  const Bits first = load<Bits>(field) - (previous & kept_of_previous);
  Bits differing = 0;
  for (std::size_t row = 0; row < count; ++row, field += row_size) {
    const auto value = load<Bits>(field);
    const Bits stored = value - (previous & kept_of_previous);
    lower[row] = static_cast<Half>(stored);
    if constexpr (sizeof(Half) < sizeof(Bits)) upper[row] = stored >> 8 * sizeof(Half);
    differing |= stored ^ first;
    previous = value;
  }
  previous_[index] = previous;

  unsigned varying = 0;
  for (unsigned plane = 0; plane < sizeof(Bits); ++plane) {
    if (static_cast<std::uint8_t>(differing >> 8 * plane) != 0) varying |= 1U << plane;
  }
  out += static_cast<char>(varying);
  out.append(reinterpret_cast<const char*>(&first), sizeof first);
  for (; varying != 0; varying &= varying - 1) {
    const unsigned plane = std::countr_zero(varying);
    const Half* __restrict values = plane < sizeof(Half) ? lower : upper;
    const unsigned shift = 8 * (plane % sizeof(Half));
    out.resize(out.size() + count);
    char* __restrict bytes = &out[out.size() - count];
    for (std::size_t row = 0; row < count; ++row) {
      bytes[row] = static_cast<char>(values[row] >> shift);
    }
  }
}

void PlaneCoder::encode(std::span<const std::byte> rows, std::string& out) {
  const std::vector<std::byte> differing = differing_bits(rows, schema_->row_size);
  for (std::size_t index = 0; index < previous_.size(); ++index) {
    const Column& column = schema_->columns[index];
    const bool alike = column.load(differing.data()) == 0;
    switch (column.size) {
      case 1:
        encode_column<std::uint8_t>(index, rows, alike, out);
        break;
      case 2:
        encode_column<std::uint16_t>(index, rows, alike, out);
        break;
      case 4:
        encode_column<std::uint32_t>(index, rows, alike, out);
        break;
      default:
        encode_column<std::uint64_t>(index, rows, alike, out);
    }
  }
}

void PlaneCoder::decode(const PlaneRows& planes, std::span<std::byte> rows) {
  const Plane* plane = planes.planes.data();
  for (std::size_t index = 0; index < previous_.size(); ++index) {
    const Column& column = schema_->columns[index];
    for (std::size_t byte = 0; byte < column.size; ++byte, ++plane) {
      for (std::size_t row = 0; row < planes.count; ++row) {
        rows[row * schema_->row_size + column.offset + byte] =
            plane->bytes != nullptr ? plane->bytes[row] : plane->fill;
      }
    }
    for (std::size_t row = 0; column.style.delta && row < planes.count; ++row) {
      std::byte* place = &rows[row * schema_->row_size];
      column.store(place, previous_[index] += column.load(place));
    }
  }
}

std::optional<PlaneRows> find_planes(const Schema& schema, std::size_t count,
                                     std::string_view encoded) {
  auto rest = std::as_bytes(std::span(encoded));
  PlaneRows found{count, {}};
  for (const Column& column : schema.columns) {
    if (rest.empty()) {
      found.planes.resize(found.planes.size() + column.size);
      continue;
    }
    if (rest.size() < 1 + column.size) return std::nullopt;
    const auto varying = static_cast<unsigned>(rest[0]);
    const auto first = rest.subspan(1, column.size);
    rest = rest.subspan(1 + column.size);
    for (std::size_t byte = 0; byte < column.size; ++byte) {
      Plane& plane = found.planes.emplace_back(Plane{.fill = first[byte]});
      if ((varying >> byte & 1) == 0) continue;
      if (rest.size() < count) return std::nullopt;
      plane.bytes = rest.data();
      rest = rest.subspan(count);
    }
  }
  return found;
}

}  // namespace tcmpi::store
