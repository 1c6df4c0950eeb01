#include "store/journal.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cstring>

#include "base/error.hpp"
#include "base/text.hpp"
#include "store/journal_format.hpp"

namespace tcmpi::store {
namespace {

constexpr std::size_t largest_block = 64UL << 20;
constexpr std::size_t most_rows_in_block = 1UL << 20;
// Ids are dense, but for those whose definitions were dropped.
constexpr std::size_t most_undefined_strings = 1UL << 21;
// Rows that are all alike take no room, but a process also records their times, which differ.
constexpr std::size_t best_compression = 1'100;
constexpr std::size_t room_for_any_rows = 16UL << 20;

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

std::int64_t read_version(const UniqueFd& file, const std::string& name) {
  std::string line(2 * signature_of(format_version).size(), '\0');
  const ssize_t size = pread(file.get(), line.data(), line.size(), 0);
  if (size < 0) throw os_error("cannot read " + name);
  if (size == 0) throw Error(name + " is empty");
  line.resize(size);
  line.resize(line.find('\n') + 1);
  const std::size_t number = line.rfind(' ') + 1;
  const auto version = parse_integer(line.substr(number, line.size() - number - 1));
  if (!version || *version < 1 || line != signature_of(*version)) {
    throw Error(name + " is not a journal of tcmpi");
  }
  if (*version > format_version) {
    throw Error(
        fmt::format("{} has format version {}, but this tcmpi reads up to {}; use a newer tcmpi",
                    name, *version, format_version));
  }
  return *version;
}

}  // namespace

JournalReader::JournalReader(const std::filesystem::path& path, Writer writer)
    : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)), name_(path), strings_(1) {
  struct stat status {};
  if (!file_ || fstat(file_.get(), &status) != 0) throw os_error("cannot read " + name_);
  if (!S_ISREG(status.st_mode)) throw Error(name_ + " is not a regular file");
  version_ = read_version(file_, name_);
  std::string block;
  BlockHeader header{};
  auto offset = static_cast<off_t>(signature_of(version_).size());
  for (; read_at(file_, offset, sizeof header, block);
       offset += static_cast<off_t>(sizeof header + header.size)) {
    std::memcpy(&header, block.data(), sizeof header);
    if (header.size > largest_block || header.rows > most_rows_in_block) break;
    const bool checked_later = writer == Writer::finished && header.kind < record::All::count;
    if (!checked_later && !read_whole_block(file_, offset, header.size, block)) break;
    const std::string_view payload = std::string_view(block).substr(sizeof header);
    if (header.kind == tail_kind) {
      read_tail(payload, header.rows);
      offset = std::max(offset, status.st_size);
      break;
    }
    if (header.kind == info_kind || header.kind == strings_kind) {
      read_description(header.kind, header.rows, payload);
    } else if (header.kind < record::All::count && header.rows > 0) {
      Extent& extent = extents_[header.kind];
      if (extent.rows == 0) extent.first = offset;
      extent.last = offset;
      extent.rows += header.rows;
    }
  }
  if (info_.run_id.empty()) throw Error(name_ + " ends before it says whose it is");
  if (offset < status.st_size) {
    damage_ = fmt::format("{} is cut or damaged at byte {}; reporting on what comes before", name_,
                          offset);
  }
  if (writer == Writer::may_have_died) require_room_for_rows(offset);
}

void JournalReader::require_room_for_rows(std::size_t file_size) const {
  std::size_t bytes = 0;
  for (std::size_t kind = 0; kind < record::All::count; ++kind) {
    bytes += row_count(kind) * record::All::row_sizes[kind];
  }
  if (bytes > room_for_any_rows + best_compression * file_size) {
    throw Error(name_ + " is damaged: it claims more rows than it has room for");
  }
}

void JournalReader::read_description(std::uint32_t kind, std::uint32_t rows,
                                     std::string_view bytes) {
  Decoder payload(bytes, name_);
  if (kind == info_kind) {
    return RankInfo::for_each_field(
        info_, [&](const char*, auto& field) { payload.get(field); }, version_);
  }
  for (std::uint32_t row = 0; row < rows; ++row) {
    const std::uint64_t id = payload.number();
    std::string text;
    payload.get(text);
    // No row is lost by that, only a name.
    if (id == 0 || id > ++defined_strings_ + most_undefined_strings) continue;
    if (id >= strings_.size()) strings_.resize(id + 1);
    strings_[id] = std::move(text);
  }
}

void JournalReader::read_tail(std::string_view payload, std::uint32_t blocks) {
  tail_ = blocks_in_tail(payload, blocks, name_);
  for (const TailBlock& block : tail_) {
    if (block.kind < record::All::count) {
      extents_[block.kind].rows += block.rows;
    } else {
      read_description(block.kind, block.rows, block.payload);
    }
  }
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
    if (header.size > largest_block || !read_whole_block(file_, offset, header.size, block)) {
      throw Error(name_ + " is damaged");
    }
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
  for (const TailBlock& last : tail_) {
    if (last.kind == kind) take(last.planes());
  }
}

}  // namespace tcmpi::store
