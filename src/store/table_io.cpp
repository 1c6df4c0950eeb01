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

std::string dataset_name(const std::string& group, const Column& column) {
  return group + "/" + column.name;
}

/// Differences may be negative. They wrap around, so no value is out of their reach.
IntegerType stored_type(const Column& column, bool delta) {
  return {column.size, column.is_signed || delta};
}

}  // namespace

TableWriter::TableWriter(Hdf5Output& file, const std::string& group, const Schema& schema,
                         std::size_t rows)
    : file_(file), schema_(schema), total_rows_(rows), previous_(schema.columns.size()) {
  for (const Column& column : schema.columns) {
    const std::string name = dataset_name(group, column);
    datasets_.push_back(file.create_dataset(name, stored_type(column, column.style.delta), rows));
    if (column.style.unit[0] != '\0') file.set_attribute(name, "unit", column.style.unit);
    if (column.style.delta) file.set_attribute(name, "delta", 1);
  }
}

void TableWriter::append(std::span<const std::byte> rows) {
  while (!rows.empty()) {
    const std::size_t chunk_bytes =
        std::min(datasets_.front().chunk_rows, total_rows_ - written_rows_) * schema_.row_size;
    if (chunk_bytes == 0) throw std::logic_error("more rows than announced");
    const auto piece = rows.first(std::min(rows.size(), chunk_bytes - waiting_.size()));
    rows = rows.subspan(piece.size());
    waiting_.insert(waiting_.end(), piece.begin(), piece.end());
    if (waiting_.size() == chunk_bytes) {
      write_chunk(waiting_);
      waiting_.clear();
    }
  }
}

void TableWriter::write_chunk(std::span<const std::byte> rows) {
  const std::size_t count = rows.size() / schema_.row_size;
  const std::size_t chunk_rows = datasets_.front().chunk_rows;
  std::vector<std::uint64_t> values(count);
  std::vector<std::byte> planes;
  for (std::size_t index = 0; index < datasets_.size(); ++index) {
    const Column& column = schema_.columns[index];
    for (std::size_t row = 0; row < count; ++row) {
      values[row] = column.load(&rows[row * schema_.row_size]);
      if (column.style.delta) values[row] -= std::exchange(previous_[index], values[row]);
    }
    planes.assign(chunk_rows * column.size, std::byte{});
    for (std::size_t byte = 0; byte < column.size; ++byte) {
      std::transform(
          values.begin(), values.end(), &planes[byte * chunk_rows],
          [byte](std::uint64_t value) { return static_cast<std::byte>(value >> 8 * byte); });
    }
    file_.write_chunk(datasets_[index], written_rows_, planes);
  }
  written_rows_ += count;
}

std::size_t count_rows(const Hdf5Input& file, const std::string& group, const Schema& schema) {
  return file.has(group) ? file.length(dataset_name(group, schema.columns.front())) : 0;
}

void read_rows(const Hdf5Input& file, const std::string& group, const Schema& schema,
               std::span<std::byte> rows) {
  const std::size_t count = rows.size() / schema.row_size;
  if (count == 0) return;
  std::vector<std::byte> values;
  for (const Column& column : schema.columns) {
    const std::string name = dataset_name(group, column);
    const bool delta = file.has_attribute(name, "delta");
    values.resize(count * column.size);
    file.read(name, stored_type(column, delta), values);
    Column packed = column;
    packed.offset = 0;
    std::uint64_t value = 0;
    for (std::size_t row = 0; row < count; ++row) {
      value = packed.load(&values[row * column.size]) + (delta ? value : 0);
      column.store(&rows[row * schema.row_size], value);
    }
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
