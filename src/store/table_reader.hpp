#pragma once

#include <vector>

#include "records/schema.hpp"
#include "store/hdf5_file.hpp"

namespace tcmpi::store {

inline std::string dataset_name(const std::string& group, const Column& column) {
  return group + "/" + column.name;
}

/// Differences may be negative. They wrap around, so no value is out of their reach.
inline IntegerType stored_type(const Column& column, bool delta) {
  return {column.size, column.is_signed || delta};
}

std::size_t count_rows(const Hdf5Input& file, const Schema& schema);

/// Reads one table a chunk at a time. Chunks are unpacked outside HDF5, which is serial.
class TableReader {
 public:
  TableReader(const Hdf5Input& file, const std::string& group, const Schema& schema);
  TableReader(const TableReader&) = delete;
  TableReader& operator=(const TableReader&) = delete;
  ~TableReader();

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t chunks() const {
    return rows_ == 0 ? 0 : (rows_ - 1) / chunk_rows_for(rows_) + 1;
  }
  [[nodiscard]] std::size_t rows_in(std::size_t chunk) const;

  /// Threads may read different chunks at once. Differences are left as they are.
  void read(std::size_t chunk, std::span<std::byte> rows) const;

  /// Takes each chunk, in their order.
  void add_up_differences(std::span<std::byte> rows);

 private:
  struct Source {
    const Column* column;
    Hdf5Input::Dataset dataset;
    IntegerType type;
    bool is_in_pieces;
    std::uint64_t sum = 0;
  };

  /// The planes that vary are put at `room`, which moves past them.
  void read_planes(const Source& source, std::size_t chunk, std::span<Plane> planes,
                   std::byte*& room) const;

  const Hdf5Input& file_;
  std::size_t row_size_;
  std::size_t rows_ = 0;
  std::vector<Source> sources_;
};

}  // namespace tcmpi::store
