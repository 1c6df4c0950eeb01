// Rows as byte planes: for each column, all its first bytes, then all its second ones, and so on.
// Most planes hold a single value, and cost next to nothing. Journals and HDF5's shuffled chunks
// both have this shape, so a row is taken apart only once.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "records/schema.hpp"

namespace tcmpi::store {

struct Plane {
  const std::byte* bytes = nullptr;  ///< null where all are `fill`
  std::byte fill{};
};

/// A run of rows. It points into the encoded text.
struct PlaneRows {
  std::size_t count = 0;
  std::vector<Plane> planes;
};

/// Takes apart one table's rows, run after run. Differences go on from the run before.
class PlaneCoder {
 public:
  explicit PlaneCoder(const Schema& schema) : schema_(&schema), previous_(schema.columns.size()) {}

  /// `rows` is not empty.
  void encode(std::span<const std::byte> rows, std::string& out);

  /// Puts together what another coder took apart.
  void decode(const PlaneRows& planes, std::span<std::byte> rows);

 private:
  template <class Bits>
  void encode_column(std::size_t index, std::span<const std::byte> rows, bool alike,
                     std::string& out);

  const Schema* schema_;
  std::vector<std::uint64_t> previous_;
};

/// A row with the bits set in which any row differs from the first.
std::vector<std::byte> differing_bits(std::span<const std::byte> rows, std::size_t row_size);

/// Nothing where `encoded` does not hold `count` rows. Columns that it ends before are 0.
std::optional<PlaneRows> find_planes(const Schema& schema, std::size_t count,
                                     std::string_view encoded);

}  // namespace tcmpi::store
