// The little of HDF5 that tcmpi needs. Every failure is an Error that names the file. Any thread
// may call it, and one at a time is inside HDF5.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/leftovers.hpp"
#include "base/posix.hpp"
#include "store/chunk_packer.hpp"

namespace tcmpi::store {

/// Most builds of HDF5 are not thread-safe, and the others have an error handler for each thread.
/// All that follows takes this by itself. Holding it over many short calls spares the handovers.
[[nodiscard]] std::unique_lock<std::recursive_mutex> enter_hdf5();

/// Owns an HDF5 identifier.
class Hdf5Handle {
 public:
  Hdf5Handle() = default;
  explicit Hdf5Handle(std::int64_t id) : id_(id) {}
  Hdf5Handle(Hdf5Handle&& other) noexcept : id_(other.release()) {}
  Hdf5Handle& operator=(Hdf5Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Hdf5Handle();

  [[nodiscard]] std::int64_t get() const { return id_; }
  std::int64_t release() { return std::exchange(id_, -1); }

 private:
  std::int64_t id_ = -1;
};

/// The length of all chunks of a dataset with this many rows.
constexpr std::size_t chunk_rows_for(std::size_t rows) { return rows < 32'768 ? rows : 32'768; }

struct IntegerType {
  std::size_t size;
  bool is_signed;
};

/// Writes under a temporary name, so that `path` is either whole or as it was before.
class Hdf5Output {
 public:
  /// A one-dimensional dataset whose chunks are compressed here, outside the serial HDF5.
  struct Dataset {
    Hdf5Handle handle;
    std::size_t chunk_rows;
  };

  Hdf5Output(std::filesystem::path path, const std::string& format);
  Hdf5Output(const Hdf5Output&) = delete;
  Hdf5Output& operator=(const Hdf5Output&) = delete;
  ~Hdf5Output();

  void set_attribute(const std::string& object, const char* name, const std::string& value);
  void set_attribute(const std::string& object, const char* name, std::int64_t value);

  /// Makes the groups on the way too. `rows` is not 0.
  Dataset create_dataset(const std::string& name, IntegerType type, std::size_t rows);

  /// `planes` make a whole chunk, also at the dataset's end.
  void write_chunk(const Dataset& dataset, std::size_t first_row, std::span<const Plane> planes,
                   bool noisy);

  void write_packed_chunk(const Dataset& dataset, std::size_t first_row,
                          std::span<const std::byte> packed);

  /// A dataset of bytes as they are, which PlainDatasets can read in any part. It is not empty.
  void write_plain(const std::string& name, std::string_view bytes);

  /// Gives the file its name. All datasets must be gone by now.
  void commit();

 private:
  [[nodiscard]] Hdf5Handle own(std::int64_t id) const;
  void check(std::int64_t status) const;
  void write_attribute(const std::string& object, const char* name, std::int64_t type,
                       const void* value);

  std::filesystem::path path_;
  std::filesystem::path temporary_;
  Leftover leftover_{temporary_};  ///< before the file is made, as a signal may come at once
  ChunkPacker packer_;
  Hdf5Handle file_;
};

/// Reads datasets that lie in one piece past HDF5, which is slow at small parts and serial.
class PlainDatasets {
 public:
  struct Extent {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };

  explicit PlainDatasets(const std::filesystem::path& path);

  [[nodiscard]] std::optional<std::string> read(Extent extent) const;
  void read_ahead(Extent extent) const;

 private:
  UniqueFd file_;
};

class Hdf5Input {
 public:
  struct Dataset {
    std::string name;
    Hdf5Handle handle;
    Hdf5Handle layout;
    Hdf5Handle type;
    std::size_t length;
    bool delta;
  };

  /// Throws unless the file has this format, in today's version or an earlier one.
  Hdf5Input(std::filesystem::path path, const std::string& format);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  [[nodiscard]] std::int64_t version() const { return version_; }

  void read_attribute(const char* name, std::string& value) const;
  void read_attribute(const char* name, std::int64_t& value) const;

  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] Dataset open_dataset(const std::string& name) const;

  /// Those of the group's datasets that write_plain could have made, by name.
  [[nodiscard]] std::map<std::string, PlainDatasets::Extent> list_plain(
      const std::string& group) const;

  /// Whether it has this type, and the chunks and filters that Hdf5Output gives it.
  [[nodiscard]] bool is_as_written(const Dataset& dataset, IntegerType type) const;

  /// A chunk of such a dataset as it is stored. False where only HDF5 can make sense of it.
  bool read_packed_chunk(const Dataset& dataset, std::size_t first_row, IntegerType type,
                         std::vector<std::byte>& packed) const;

  /// Fills `values` with the items from `first_row` on.
  void read(const Dataset& dataset, std::size_t first_row, IntegerType type,
            std::span<std::byte> values) const;

  [[noreturn]] void fail(const std::string& cause) const;

 private:
  void require_format(const std::string& format);
  [[nodiscard]] std::optional<std::string> text_attribute(const char* name) const;
  [[nodiscard]] Hdf5Handle own(std::int64_t id, const std::string& what) const;
  [[noreturn]] void fail_at(const std::string& object) const;

  std::filesystem::path path_;
  std::size_t size_ = 0;
  Hdf5Handle file_;
  std::int64_t version_ = 0;
};

}  // namespace tcmpi::store
