#include "store/hdf5_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <hdf5.h>
#include <sys/stat.h>

#include <algorithm>
#include <vector>

#include "base/error.hpp"
#include "base/posix.hpp"
#include "base/text.hpp"
#include "store/run_files.hpp"

namespace tcmpi::store {
namespace {

constexpr std::size_t longest_attribute = 8'000;
// Deflate shrinks nothing by more than this, so a longer dataset than that is a damaged one.
constexpr std::size_t best_compression = 1'100;
// HDF5 takes a whole chunk into memory, however little of it the dataset uses.
constexpr hsize_t longest_chunk = 1 << 24;

Hdf5Handle file_access() {
  Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(access.get(), false, true);  // flock fails on Lustre and NFS
  return access;
}

hid_t native_type(IntegerType type) {
  switch (type.size) {
    case 1:
      return type.is_signed ? H5T_NATIVE_INT8 : H5T_NATIVE_UINT8;
    case 2:
      return type.is_signed ? H5T_NATIVE_INT16 : H5T_NATIVE_UINT16;
    case 4:
      return type.is_signed ? H5T_NATIVE_INT32 : H5T_NATIVE_UINT32;
    default:
      return type.is_signed ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
  }
}

/// The innermost entry of HDF5's error stack, which is the one that names the cause.
std::string last_cause() {
  std::string cause = "HDF5 gives no cause";
  const auto take_first = [](unsigned depth, const H5E_error2_t* entry, void* text) -> herr_t {
    if (depth == 0 && entry->desc != nullptr) *static_cast<std::string*>(text) = entry->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_first, &cause);
  const std::string label = "error message = '";
  if (const std::size_t at = cause.find(label); at != std::string::npos) {
    cause.erase(0, at + label.size());
    return cause.substr(0, cause.find('\''));
  }
  return cause.substr(0, cause.find(':'));
}

bool is_scalar(const Hdf5Handle& attribute) {
  return H5Sget_simple_extent_npoints(Hdf5Handle(H5Aget_space(attribute.get())).get()) == 1;
}

/// Whether reading it opens no other file, and takes memory in proportion to this one.
bool is_plainly_stored(const Hdf5Handle& layout) {
  const H5D_layout_t kind = H5Pget_layout(layout.get());
  if (kind == H5D_COMPACT || kind == H5D_CONTIGUOUS)
    return H5Pget_external_count(layout.get()) == 0;
  hsize_t chunk = 0;
  if (kind != H5D_CHUNKED || H5Pget_chunk(layout.get(), 1, &chunk) != 1) return false;
  int deflations = 0;
  for (int position = 0; position < H5Pget_nfilters(layout.get()); ++position) {
    const H5Z_filter_t filter =
        H5Pget_filter2(layout.get(), position, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
    if (filter == H5Z_FILTER_SHUFFLE || filter == H5Z_FILTER_FLETCHER32) continue;
    if (filter != H5Z_FILTER_DEFLATE || ++deflations > 1) return false;
  }
  return chunk <= longest_chunk;
}

}  // namespace

std::unique_lock<std::recursive_mutex> enter_hdf5() {
  static std::recursive_mutex mutex;
  std::unique_lock lock(mutex);
  thread_local bool prepared = false;
  if (!std::exchange(prepared, true)) {
    H5dont_atexit();  // its exit handler can crash on a file that a full disk kept from closing
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    H5Lunregister(H5L_TYPE_EXTERNAL);  // such a link could lead to a pipe, and block for ever
  }
  return lock;
}

Hdf5Handle::~Hdf5Handle() {
  if (id_ < 0) return;
  const auto lock = enter_hdf5();
  H5Idec_ref(id_);
}

Hdf5Output::Hdf5Output(std::filesystem::path path, const std::string& format)
    : path_(std::move(path)), temporary_(unfinished_path(path_)) {
  const auto lock = enter_hdf5();
  const Hdf5Handle access = file_access();
  // From 1.8 on, HDF5's own structures carry checksums; 1.10 indexes chunks more compactly.
  H5Pset_libver_bounds(access.get(), H5F_LIBVER_V110, H5F_LIBVER_V110);
  file_ = own(H5Fcreate(temporary_.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access.get()));
  set_attribute("/", "format", format);
  set_attribute("/", "format_version", format_version);
}

Hdf5Output::~Hdf5Output() {
  file_ = {};
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void Hdf5Output::check(std::int64_t status) const {
  if (status < 0) throw Error(fmt::format("cannot write {}: {}", path_.string(), last_cause()));
}

Hdf5Handle Hdf5Output::own(std::int64_t id) const {
  check(id);
  return Hdf5Handle(id);
}

void Hdf5Output::write_attribute(const std::string& object, const char* name, std::int64_t type,
                                 const void* value) {
  const Hdf5Handle scalar = own(H5Screate(H5S_SCALAR));
  const Hdf5Handle attribute =
      own(H5Acreate_by_name(file_.get(), object.c_str(), name, type, scalar.get(), H5P_DEFAULT,
                            H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute.get(), type, value));
}

void Hdf5Output::set_attribute(const std::string& object, const char* name,
                               const std::string& value) {
  const auto lock = enter_hdf5();
  // Of fixed length, because the heap that holds the other kind has no checksum.
  const std::string text = valid_utf8(std::string_view(value).substr(0, longest_attribute));
  const Hdf5Handle type = own(H5Tcopy(H5T_C_S1));
  check(H5Tset_cset(type.get(), H5T_CSET_UTF8));
  check(H5Tset_size(type.get(), text.size() + 1));
  write_attribute(object, name, type.get(), text.c_str());
}

void Hdf5Output::set_attribute(const std::string& object, const char* name, std::int64_t value) {
  const auto lock = enter_hdf5();
  write_attribute(object, name, H5T_NATIVE_INT64, &value);
}

Hdf5Output::Dataset Hdf5Output::create_dataset(const std::string& name, IntegerType type,
                                               std::size_t rows) {
  const auto lock = enter_hdf5();
  const hsize_t length = rows;
  const hsize_t chunk = chunk_rows_for(rows);
  const Hdf5Handle space = own(H5Screate_simple(1, &length, nullptr));
  const Hdf5Handle links = own(H5Pcreate(H5P_LINK_CREATE));
  const Hdf5Handle layout = own(H5Pcreate(H5P_DATASET_CREATE));
  check(H5Pset_create_intermediate_group(links.get(), 1));
  check(H5Pset_chunk(layout.get(), 1, &chunk));
  check(H5Pset_shuffle(layout.get()));
  check(H5Pset_deflate(layout.get(), 1));
  check(H5Pset_obj_track_times(layout.get(), false));
  return {own(H5Dcreate2(file_.get(), name.c_str(), native_type(type), space.get(), links.get(),
                         layout.get(), H5P_DEFAULT)),
          chunk};
}

void Hdf5Output::write_chunk(const Dataset& dataset, std::size_t first_row,
                             std::span<const Plane> planes, bool noisy) {
  write_packed_chunk(dataset, first_row, packer_.pack(planes, dataset.chunk_rows, noisy));
}

void Hdf5Output::write_packed_chunk(const Dataset& dataset, std::size_t first_row,
                                    std::span<const std::byte> packed) {
  const auto lock = enter_hdf5();
  const hsize_t offset = first_row;
  check(
      H5Dwrite_chunk(dataset.handle.get(), H5P_DEFAULT, 0, &offset, packed.size(), packed.data()));
}

void Hdf5Output::write_plain(const std::string& name, std::string_view bytes) {
  const auto lock = enter_hdf5();
  const hsize_t length = bytes.size();
  const Hdf5Handle space = own(H5Screate_simple(1, &length, nullptr));
  const Hdf5Handle links = own(H5Pcreate(H5P_LINK_CREATE));
  const Hdf5Handle layout = own(H5Pcreate(H5P_DATASET_CREATE));
  check(H5Pset_create_intermediate_group(links.get(), 1));
  check(H5Pset_obj_track_times(layout.get(), false));
  Hdf5Handle dataset = own(H5Dcreate2(file_.get(), name.c_str(), H5T_NATIVE_UINT8, space.get(),
                                      links.get(), layout.get(), H5P_DEFAULT));
  check(H5Dwrite(dataset.get(), H5T_NATIVE_UINT8, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()));
  check(H5Dclose(dataset.release()));  // a short one is written only now
}

void Hdf5Output::commit() {
  const auto lock = enter_hdf5();
  check(H5Fclose(file_.release()));
  if (rename(temporary_.c_str(), path_.c_str()) != 0) {
    throw os_error("cannot write " + path_.string());
  }
  temporary_.clear();
}

PlainDatasets::PlainDatasets(const std::filesystem::path& path)
    : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {}

std::optional<std::string> PlainDatasets::read(Extent extent) const {
  std::string bytes(extent.size, '\0');
  const ssize_t got =
      pread(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(extent.offset));
  return got == std::ssize(bytes) ? std::optional(std::move(bytes)) : std::nullopt;
}

void PlainDatasets::read_ahead(Extent extent) const {
  posix_fadvise(file_.get(), static_cast<off_t>(extent.offset), static_cast<off_t>(extent.size),
                POSIX_FADV_WILLNEED);
}

Hdf5Input::Hdf5Input(std::filesystem::path path, const std::string& format)
    : path_(std::move(path)) {
  const UniqueFd probe(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!probe || fstat(probe.get(), &status) != 0) throw os_error("cannot read " + path_.string());
  if (!S_ISREG(status.st_mode)) fail("is not a regular file");
  size_ = status.st_size;
  if (size_ == 0) fail("is empty");
  const auto lock = enter_hdf5();
  const Hdf5Handle access = file_access();
  const hid_t id = H5Fopen(path_.c_str(), H5F_ACC_RDONLY, access.get());
  if (id < 0) {
    const std::string cause = last_cause();
    if (cause == "file signature not found") fail("is not an HDF5 file");
    fail(cause == "truncated file" ? "is cut short" : "is damaged (" + cause + ")");
  }
  file_ = Hdf5Handle(id);
  require_format(format);
}

void Hdf5Input::fail(const std::string& cause) const { throw Error(path_.string() + " " + cause); }

void Hdf5Input::fail_at(const std::string& object) const {
  fail(fmt::format("is damaged at {} ({})", object, last_cause()));
}

Hdf5Handle Hdf5Input::own(std::int64_t id, const std::string& what) const {
  if (id < 0) fail_at(what);
  return Hdf5Handle(id);
}

void Hdf5Input::require_format(const std::string& format) {
  if (text_attribute("format") != format) fail("is not a " + format + " file");
  read_attribute("format_version", version_);
  if (version_ < 1) fail("is damaged at format_version");
  if (version_ > format_version) {
    fail(fmt::format("has format version {}, but this tcmpi reads up to {}; use a newer tcmpi",
                     version_, format_version));
  }
}

std::optional<std::string> Hdf5Input::text_attribute(const char* name) const {
  const auto lock = enter_hdf5();
  const htri_t exists = H5Aexists(file_.get(), name);
  if (exists < 0) fail_at("/");
  if (exists == 0) return std::nullopt;
  const Hdf5Handle attribute = own(H5Aopen(file_.get(), name, H5P_DEFAULT), name);
  const Hdf5Handle type = own(H5Aget_type(attribute.get()), name);
  if (H5Tget_class(type.get()) != H5T_STRING || !is_scalar(attribute)) return std::nullopt;
  if (H5Tis_variable_str(type.get()) > 0) {  // as h5py writes them
    char* text = nullptr;
    if (H5Aread(attribute.get(), type.get(), static_cast<void*>(&text)) < 0) return std::nullopt;
    std::string value = text != nullptr ? text : "";
    H5free_memory(text);
    return value;
  }
  std::vector<char> text(H5Tget_size(type.get()) + 1);
  if (H5Aread(attribute.get(), type.get(), text.data()) < 0) return std::nullopt;
  return text.data();
}

void Hdf5Input::read_attribute(const char* name, std::string& value) const {
  auto text = text_attribute(name);
  if (!text) fail(fmt::format("has no attribute {}", name));
  value = std::move(*text);
}

void Hdf5Input::read_attribute(const char* name, std::int64_t& value) const {
  const auto lock = enter_hdf5();
  const Hdf5Handle attribute = own(H5Aopen(file_.get(), name, H5P_DEFAULT), name);
  if (!is_scalar(attribute) || H5Aread(attribute.get(), H5T_NATIVE_INT64, &value) < 0) {
    fail(fmt::format("is damaged at {}", name));
  }
}

bool Hdf5Input::has(const std::string& name) const {
  const auto lock = enter_hdf5();
  const htri_t exists = H5Lexists(file_.get(), name.c_str(), H5P_DEFAULT);
  if (exists < 0) fail_at(name);
  return exists > 0;
}

Hdf5Input::Dataset Hdf5Input::open_dataset(const std::string& name) const {
  const auto lock = enter_hdf5();
  Hdf5Handle data = own(H5Dopen2(file_.get(), name.c_str(), H5P_DEFAULT), name);
  Hdf5Handle layout = own(H5Dget_create_plist(data.get()), name);
  if (!is_plainly_stored(layout)) {
    fail("stores " + name + " in a way that tcmpi does not read");
  }
  Hdf5Handle type = own(H5Dget_type(data.get()), name);
  const std::size_t width = H5Tget_size(type.get());
  if (H5Tget_class(type.get()) != H5T_INTEGER || width == 0 || width > sizeof(std::int64_t)) {
    fail("is damaged at " + name + " (it does not hold integers)");
  }
  const Hdf5Handle space = own(H5Dget_space(data.get()), name);
  const auto items = static_cast<std::size_t>(H5Sget_simple_extent_npoints(space.get()));
  const htri_t delta = H5Aexists(data.get(), "delta");
  if (delta < 0) fail_at(name);
  if (H5Sget_simple_extent_ndims(space.get()) != 1) fail("is damaged at " + name);
  const std::size_t stored = std::min<std::size_t>(H5Dget_storage_size(data.get()), size_);
  if (items > stored * best_compression / width) {
    fail("is damaged at " + name + " (it claims more rows than it has room for)");
  }
  return {name, std::move(data), std::move(layout), std::move(type), items, delta > 0};
}

std::map<std::string, PlainDatasets::Extent> Hdf5Input::list_plain(const std::string& group) const {
  const auto lock = enter_hdf5();
  const Hdf5Handle place(H5Gopen2(file_.get(), group.c_str(), H5P_DEFAULT));
  std::vector<std::string> names;
  const auto note = [](hid_t, const char* name, const H5L_info_t*, void* all) -> herr_t {
    static_cast<std::vector<std::string>*>(all)->emplace_back(name);
    return 0;
  };
  H5Literate(place.get(), H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, note, &names);
  std::map<std::string, PlainDatasets::Extent> extents;
  for (const std::string& name : names) {
    const Hdf5Handle dataset(H5Dopen2(place.get(), name.c_str(), H5P_DEFAULT));
    const PlainDatasets::Extent extent{H5Dget_offset(dataset.get()),
                                       H5Dget_storage_size(dataset.get())};
    if (extent.offset < size_ && extent.size <= size_ - extent.offset) extents[name] = extent;
  }
  return extents;
}

bool Hdf5Input::is_as_written(const Dataset& dataset, IntegerType type) const {
  const auto lock = enter_hdf5();
  const Hdf5Handle& layout = dataset.layout;
  const auto has_filter = [&](unsigned position, H5Z_filter_t filter) {
    return H5Pget_filter2(layout.get(), position, nullptr, nullptr, nullptr, 0, nullptr, nullptr) ==
           filter;
  };
  hsize_t chunk = 0;
  return H5Tequal(dataset.type.get(), native_type(type)) > 0 &&
         H5Pget_layout(layout.get()) == H5D_CHUNKED && H5Pget_chunk(layout.get(), 1, &chunk) == 1 &&
         chunk == chunk_rows_for(dataset.length) && H5Pget_nfilters(layout.get()) == 2 &&
         has_filter(0, H5Z_FILTER_SHUFFLE) && has_filter(1, H5Z_FILTER_DEFLATE);
}

bool Hdf5Input::read_packed_chunk(const Dataset& dataset, std::size_t first_row, IntegerType type,
                                  std::vector<std::byte>& packed) const {
  const auto lock = enter_hdf5();
  const hsize_t offset = first_row;
  hsize_t size = 0;
  if (H5Dget_chunk_storage_size(dataset.handle.get(), &offset, &size) < 0 || size == 0) {
    fail("is damaged at " + dataset.name + " (a chunk is missing)");
  }
  if (size > 2 * type.size * chunk_rows_for(dataset.length) + 1024) {
    fail("is damaged at " + dataset.name + " (a chunk is too long)");
  }
  packed.resize(size);
  std::uint32_t skipped_filters = 0;
  if (H5Dread_chunk(dataset.handle.get(), H5P_DEFAULT, &offset, &skipped_filters, packed.data()) <
      0) {
    fail_at(dataset.name);
  }
  return skipped_filters == 0;
}

void Hdf5Input::read(const Dataset& dataset, std::size_t first_row, IntegerType type,
                     std::span<std::byte> values) const {
  const auto lock = enter_hdf5();
  const hsize_t first = first_row;
  const hsize_t count = values.size() / type.size;
  const Hdf5Handle wanted = own(H5Dget_space(dataset.handle.get()), dataset.name);
  const Hdf5Handle room = own(H5Screate_simple(1, &count, nullptr), dataset.name);
  if (H5Sselect_hyperslab(wanted.get(), H5S_SELECT_SET, &first, nullptr, &count, nullptr) < 0 ||
      H5Dread(dataset.handle.get(), native_type(type), room.get(), wanted.get(), H5P_DEFAULT,
              values.data()) < 0) {
    fail_at(dataset.name);
  }
}

}  // namespace tcmpi::store
