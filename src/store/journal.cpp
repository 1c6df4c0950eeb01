#include "store/journal.hpp"

#include <fcntl.h>
#include <zlib.h>

#include <cstring>

#include "base/error.hpp"

namespace tcmpi::store {
namespace {

std::string signature_of(std::int64_t version) {
  return "tcmpi journal " + std::to_string(version) + "\n";
}

constexpr std::uint32_t info_kind = 1000;
constexpr std::uint32_t strings_kind = 1001;
constexpr std::size_t largest_block = 64UL << 20;
constexpr std::size_t most_rows_in_block = 1UL << 20;
// Ids are dense, but for those whose definitions were dropped.
constexpr std::size_t largest_jump_in_string_ids = 1UL << 24;

struct BlockHeader {
  std::uint32_t checksum;  ///< of the rest of the header and the payload
  std::uint32_t kind;
  std::uint32_t rows;
  std::uint32_t size;
};

std::uint32_t checksum_of(std::string_view block) {
  block.remove_prefix(sizeof BlockHeader::checksum);
  return crc32_z(0, reinterpret_cast<const Bytef*>(block.data()), block.size());
}

/// Zigzag, then seven bits to a byte.
void put(std::string& out, std::int64_t number) {
  auto value = static_cast<std::uint64_t>(number) << 1 ^ static_cast<std::uint64_t>(number >> 63);
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

void put(std::string& out, const std::string& text) {
  put(out, static_cast<std::int64_t>(text.size()));
  out += text;
}

template <class Fill>
void put_block(std::string& out, std::uint32_t kind, std::size_t rows, Fill fill) {
  const std::size_t start = out.size();
  out.resize(start + sizeof(BlockHeader));
  fill();
  BlockHeader header{0, kind, static_cast<std::uint32_t>(rows),
                     static_cast<std::uint32_t>(out.size() - start - sizeof(BlockHeader))};
  std::memcpy(&out[start], &header, sizeof header);
  header.checksum = checksum_of(std::string_view(out).substr(start));
  std::memcpy(&out[start], &header, sizeof header);
}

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

/// Format 1 has column after column, as numbers that are each the difference from the row before.
std::vector<std::byte> rows_of_format_1(const Schema& schema, std::size_t count, Decoder payload) {
  std::vector<std::byte> rows(count * schema.row_size);
  for (const Column& column : schema.columns) {
    if (column.style.since > 1) continue;
    std::uint64_t value = 0;
    for (std::size_t at = 0; at < rows.size(); at += schema.row_size) {
      column.store(&rows[at], value += payload.number());
    }
  }
  return rows;
}

bool read_at(const UniqueFd& file, off_t offset, std::size_t size, std::string& bytes) {
  bytes.resize(size);
  return pread(file.get(), bytes.data(), size, offset) == static_cast<ssize_t>(size);
}

bool read_whole_block(const UniqueFd& file, off_t offset, std::size_t payload, std::string& block) {
  BlockHeader header{};
  if (!read_at(file, offset, sizeof header + payload, block)) return false;
  std::memcpy(&header, block.data(), sizeof header);
  return checksum_of(block) == header.checksum;
}

}  // namespace

JournalWriter::JournalWriter(std::filesystem::path path)
    : path_(std::move(path)),
      file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)),
      buffer_(signature_of(format_version)),
      coders_(record::All::schemas().begin(), record::All::schemas().end()) {
  if (!file_) throw os_error("cannot write " + path_.string());
}

void JournalWriter::append(const record::Batch& batch) {
  if (!batch.strings.empty()) {
    put_block(buffer_, strings_kind, batch.strings.size(), [&] {
      for (const auto& string : batch.strings) {
        put(buffer_, string.first);
        put(buffer_, string.second);
      }
    });
  }
  std::vector<std::pair<std::size_t, PlaneCoder>> advanced;
  for (std::size_t kind = 0; kind < record::All::count; ++kind) {
    const auto rows = batch.tables[kind].bytes();
    if (rows.empty()) continue;
    PlaneCoder& coder = advanced.emplace_back(kind, coders_[kind]).second;
    put_block(buffer_, kind, batch.row_count(kind), [&] { coder.encode(rows, buffer_); });
  }
  write_out();
  // Not before, as differences must go on from the last rows that reached the disk.
  for (auto& [kind, coder] : advanced) coders_[kind] = std::move(coder);
}

void JournalWriter::replace(const RankInfo& info, const record::Batch& batch) {
  const auto temporary = path_.parent_path() / ("." + path_.filename().string() + ".part");
  try {
    JournalWriter next(temporary);
    next.append(info);
    next.append(batch);
    if (rename(temporary.c_str(), path_.c_str()) != 0) {
      throw os_error("cannot write " + path_.string());
    }
    next.path_ = path_;
    *this = std::move(next);
  } catch (const Error&) {
    unlink(temporary.c_str());
    throw;
  }
}

void JournalWriter::append(const RankInfo& info) {
  put_block(buffer_, info_kind, 1, [&] {
    RankInfo::for_each_field(info, [&](const char*, const auto& field) { put(buffer_, field); });
  });
  write_out();
}

void JournalWriter::write_out() {
  if (!file_) file_ = UniqueFd(open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  for (std::size_t done = 0; done < buffer_.size();) {
    const ssize_t written = pwrite(file_.get(), &buffer_[done], buffer_.size() - done,
                                   size_ + static_cast<off_t>(done));
    if (written < 0 && errno != EINTR) {
      const int cause = errno;
      buffer_ = size_ == 0 ? signature_of(format_version) : "";
      // Without the part that got through, the blocks that are written later can still be read.
      [[maybe_unused]] const int ignored = ftruncate(file_.get(), size_);
      throw os_error("cannot write " + path_.string(), cause);
    }
    if (written > 0) done += written;
  }
  size_ += static_cast<off_t>(buffer_.size());
  buffer_.clear();
}

JournalReader::JournalReader(const std::filesystem::path& path, Writer writer)
    : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)), name_(path), strings_(1) {
  if (!file_) throw os_error("cannot read " + name_);
  std::string block;
  const std::size_t signature_size = signature_of(format_version).size();
  if (!read_at(file_, 0, signature_size, block)) block.clear();
  for (std::int64_t version = 1; version <= format_version; ++version) {
    if (block == signature_of(version)) version_ = version;
  }
  if (version_ == 0) throw Error(name_ + " is not a journal that this tcmpi reads");
  BlockHeader header{};
  for (auto offset = static_cast<off_t>(signature_size);
       read_at(file_, offset, sizeof header, block);
       offset += static_cast<off_t>(sizeof header + header.size)) {
    std::memcpy(&header, block.data(), sizeof header);
    if (header.size > largest_block || header.rows > most_rows_in_block) break;
    const bool checked_later = writer == Writer::finished && header.kind < record::All::count;
    if (!checked_later && !read_whole_block(file_, offset, header.size, block)) break;
    Decoder payload(std::string_view(block).substr(sizeof header), name_);
    if (header.kind == info_kind) {
      RankInfo::for_each_field(
          info_, [&](const char*, auto& field) { payload.get(field); }, version_);
    } else if (header.kind == strings_kind) {
      for (std::uint32_t row = 0; row < header.rows; ++row) {
        const std::uint64_t id = payload.number();
        if (id > strings_.size() + largest_jump_in_string_ids) payload.fail();
        if (id >= strings_.size()) strings_.resize(id + 1);
        payload.get(strings_[id]);
      }
    } else if (header.kind < record::All::count && header.rows > 0) {
      Extent& extent = extents_[header.kind];
      if (extent.rows == 0) extent.first = offset;
      extent.last = offset;
      extent.rows += header.rows;
    }
  }
  if (info_.run_id.empty()) throw Error(name_ + " ends before it says whose it is");
}

void JournalReader::read_planes(std::size_t kind,
                                const std::function<void(const PlaneRows&)>& take) const {
  const Schema& schema = record::All::schemas()[kind];
  PlaneCoder converter(schema);
  std::string block;
  std::string converted;
  BlockHeader header{};
  for (off_t offset = extents_[kind].first; offset <= extents_[kind].last;
       offset += static_cast<off_t>(sizeof header + header.size)) {
    if (!read_at(file_, offset, sizeof header, block)) throw Error("cannot read " + name_);
    std::memcpy(&header, block.data(), sizeof header);
    if (header.kind != kind || header.rows == 0) continue;
    if (!read_whole_block(file_, offset, header.size, block)) throw Error(name_ + " is damaged");
    std::string_view payload = std::string_view(block).substr(sizeof(BlockHeader));
    if (version_ == 1) {
      converted.clear();
      converter.encode(rows_of_format_1(schema, header.rows, Decoder(payload, name_)), converted);
      payload = converted;
    }
    const auto planes = find_planes(schema, header.rows, payload);
    if (!planes) throw Error(name_ + " is damaged");
    take(*planes);
  }
}

}  // namespace tcmpi::store
