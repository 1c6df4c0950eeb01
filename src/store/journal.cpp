#include "store/journal.hpp"

#include <fcntl.h>

#include <cstring>

#include "base/error.hpp"
#include "store/journal_format.hpp"

namespace tcmpi::store {
namespace {

constexpr std::size_t largest_block = 64UL << 20;
constexpr std::size_t most_rows_in_block = 1UL << 20;
// Ids are dense, but for those whose definitions were dropped.
constexpr std::size_t largest_jump_in_string_ids = 1UL << 24;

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
    const std::string_view payload = std::string_view(block).substr(sizeof header);
    if (header.kind == tail_kind) {
      read_tail(payload, header.rows);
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
    if (id > strings_.size() + largest_jump_in_string_ids) payload.fail();
    if (id >= strings_.size()) strings_.resize(id + 1);
    payload.get(strings_[id]);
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
  for (const TailBlock& last : tail_) {
    if (last.kind == kind) take(last.planes());
  }
}

}  // namespace tcmpi::store
