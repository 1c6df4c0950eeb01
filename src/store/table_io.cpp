#include "store/table_io.hpp"

#include <algorithm>
#include <cstring>

namespace tcmpi::store {
namespace {

// Names need not be UTF-8, which HDF5's own string types would promise.
struct StringByte {
  TCMPI_TABLE(StringByte, "string_bytes", (std::uint8_t, byte, as::number));
};
struct StringLength {
  TCMPI_TABLE(StringLength, "string", (std::uint32_t, length, as::bytes));
};

}  // namespace

std::vector<Hdf5Output::Dataset> create_table(Hdf5Output& file, const std::string& group,
                                              const Schema& schema, std::size_t rows) {
  std::vector<Hdf5Output::Dataset> datasets;
  for (const Column& column : schema.columns) {
    const std::string name = dataset_name(group, column);
    datasets.push_back(file.create_dataset(name, stored_type(column, column.style.delta), rows));
    if (column.style.unit[0] != '\0') file.set_attribute(name, "unit", column.style.unit);
    if (column.style.delta) file.set_attribute(name, "delta", 1);
  }
  return datasets;
}

TableWriter::TableWriter(Hdf5Output& file, const std::string& group, const Schema& schema,
                         std::size_t rows)
    : file_(file),
      schema_(schema),
      total_rows_(rows),
      datasets_(create_table(file, group, schema, rows)) {
  for (const Column& column : schema.columns) planes_.resize(planes_.size() + column.size);
}

void TableWriter::GrowingPlane::append(Plane source, std::size_t skipped, std::size_t count,
                                       std::size_t filled, std::size_t chunk_rows) {
  if (filled == 0) plane = {.fill = source.fill};
  if (plane.bytes == nullptr) {
    if (source.bytes == nullptr && source.fill == plane.fill) return;
    bytes.assign(chunk_rows, plane.fill);
    plane.bytes = bytes.data();
  }
  if (source.bytes == nullptr) {
    std::fill_n(&bytes[filled], count, source.fill);
  } else {
    std::copy_n(source.bytes + skipped, count, &bytes[filled]);
  }
}

void TableWriter::append(const PlaneRows& rows) {
  const std::size_t chunk_rows = datasets_.front().chunk_rows;
  for (std::size_t done = 0; done < rows.count;) {
    const std::size_t due = std::min(chunk_rows, total_rows_ - written_rows_);
    if (due == 0) throw std::logic_error("more rows than announced");
    const std::size_t count = std::min(rows.count - done, due - waiting_rows_);
    for (std::size_t index = 0; index < planes_.size(); ++index) {
      planes_[index].append(rows.planes[index], done, count, waiting_rows_, chunk_rows);
    }
    done += count;
    waiting_rows_ += count;
    if (waiting_rows_ == due) write_chunk();
  }
}

void TableWriter::write_chunk() {
  auto growing = planes_.begin();
  for (std::size_t index = 0; index < datasets_.size(); ++index) {
    const Column& column = schema_.columns[index];
    std::vector<Plane> planes(column.size);
    for (Plane& plane : planes) plane = growing++->plane;
    const bool mostly_filled = is_mostly_filled(waiting_rows_, datasets_[index].chunk_rows);
    file_.write_chunk(datasets_[index], written_rows_, planes, column.style.noisy && mostly_filled);
  }
  written_rows_ += std::exchange(waiting_rows_, 0);
}

void write_rows(Hdf5Output& file, const std::string& group, const Schema& schema,
                std::span<const std::byte> rows) {
  constexpr std::size_t rows_in_cache = 4096;
  if (rows.empty()) return;
  TableWriter table(file, group, schema, rows.size() / schema.row_size);
  PlaneCoder coder(schema);
  for (std::string encoded; !rows.empty(); encoded.clear()) {
    const auto run = rows.first(std::min(rows.size(), rows_in_cache * schema.row_size));
    rows = rows.subspan(run.size());
    coder.encode(run, encoded);
    table.append(find_planes(schema, run.size() / schema.row_size, encoded).value());
  }
}

void write_strings(Hdf5Output& file, const Strings& strings) {
  std::vector<StringLength> lengths;
  std::vector<StringByte> bytes;
  for (const std::string& text : strings) {
    lengths.push_back({static_cast<std::uint32_t>(text.size())});
    for (const char byte : text) bytes.push_back({static_cast<std::uint8_t>(byte)});
  }
  write_table(file, lengths);
  write_table(file, bytes);
}

Strings read_strings(const Hdf5Input& file) {
  std::vector<StringLength> lengths;
  std::vector<StringByte> bytes;
  read_table(file, lengths);
  read_table(file, bytes);
  std::string_view rest(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  Strings strings;
  for (const StringLength& string : lengths) {
    if (string.length > rest.size()) file.fail("is damaged at its strings");
    strings.emplace_back(rest.substr(0, string.length));
    rest.remove_prefix(string.length);
  }
  return strings;
}

}  // namespace tcmpi::store
