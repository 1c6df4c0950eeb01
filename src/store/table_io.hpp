// Tables in HDF5: a group for each table and a dataset for each column. Empty ones are left out.
#pragma once

#include <vector>

#include "records/schema.hpp"
#include "records/strings.hpp"
#include "store/table_reader.hpp"

namespace tcmpi::store {

/// A dataset for each column. `rows` is not 0.
std::vector<Hdf5Output::Dataset> create_table(Hdf5Output& file, const std::string& group,
                                              const Schema& schema, std::size_t rows);

/// Stored as it is, the padding of a last chunk would take room too.
constexpr bool is_mostly_filled(std::size_t rows, std::size_t chunk_rows) {
  return 8 * rows >= 7 * chunk_rows;
}

/// Writes one table piece by piece, holding no more than a chunk of it.
class TableWriter {
 public:
  /// Exactly `rows` rows must follow, and at least one.
  TableWriter(Hdf5Output& file, const std::string& group, const Schema& schema, std::size_t rows);

  void append(const PlaneRows& rows);

 private:
  /// One plane of the chunk in hand. It takes no memory while all its bytes are alike.
  struct GrowingPlane {
    std::vector<std::byte> bytes;
    Plane plane;

    void append(Plane source, std::size_t skipped, std::size_t count, std::size_t filled,
                std::size_t chunk_rows);
  };

  void write_chunk();

  Hdf5Output& file_;
  const Schema& schema_;
  std::size_t total_rows_;
  std::size_t written_rows_ = 0;
  std::size_t waiting_rows_ = 0;
  std::vector<Hdf5Output::Dataset> datasets_;
  std::vector<GrowingPlane> planes_;
};

void write_rows(Hdf5Output& file, const std::string& group, const Schema& schema,
                std::span<const std::byte> rows);

template <class Row>
void write_table(Hdf5Output& file, const std::vector<Row>& rows,
                 const std::string& group = Row::schema().name) {
  write_rows(file, group, Row::schema(), std::as_bytes(std::span(rows)));
}

template <class Row>
void read_table(const Hdf5Input& file, std::vector<Row>& rows,
                const std::string& group = Row::schema().name) {
  TableReader table(file, group, Row::schema());
  rows.clear();
  rows.reserve(table.rows());
  for (std::size_t chunk = 0; chunk < table.chunks(); ++chunk) {
    const std::size_t count = table.rows_in(chunk);
    rows.resize(rows.size() + count);
    const auto bytes = std::as_writable_bytes(std::span(rows).last(count));
    table.read(chunk, bytes);
    table.add_up_differences(bytes);
  }
}

void write_strings(Hdf5Output& file, const Strings& strings);
Strings read_strings(const Hdf5Input& file);

}  // namespace tcmpi::store
