#include "store/journal_writer.hpp"

#include <fcntl.h>

#include <cstring>

#include "base/error.hpp"
#include "store/journal_format.hpp"

namespace tcmpi::store {
namespace {

// Rows may name strings whose definitions have yet to come, and the state's must not pass for them.
constexpr StringId strings_in_flight = 256;

using Coders = std::vector<PlaneCoder>;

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

/// `fill` appends the payload, and returns its number of rows.
template <class Fill>
void put_block(std::string& out, std::uint32_t kind, Fill fill) {
  const std::size_t start = out.size();
  out.resize(start + sizeof(BlockHeader));
  const auto rows = static_cast<std::uint32_t>(fill());
  BlockHeader header{0, kind, rows,
                     static_cast<std::uint32_t>(out.size() - start - sizeof(BlockHeader))};
  std::memcpy(&out[start], &header, sizeof header);
  header.checksum = checksum_of(std::string_view(out).substr(start));
  std::memcpy(&out[start], &header, sizeof header);
}

void put_info(std::string& out, const RankInfo& info) {
  put_block(out, info_kind, [&] {
    RankInfo::for_each_field(info, [&](const char*, const auto& field) { put(out, field); });
    return 1;
  });
}

/// Returns the number of blocks.
std::size_t put_batch(std::string& out, const record::Batch& batch, Coders& coders) {
  std::size_t blocks = 0;
  if (!batch.strings.empty()) {
    ++blocks;
    put_block(out, strings_kind, [&] {
      for (const auto& string : batch.strings) {
        put(out, string.first);
        put(out, string.second);
      }
      return batch.strings.size();
    });
  }
  for (std::size_t kind = 0; kind < record::All::count; ++kind) {
    const auto rows = batch.tables[kind].bytes();
    if (rows.empty()) continue;
    ++blocks;
    put_block(out, kind, [&] {
      coders[kind].encode(rows, out);
      return batch.row_count(kind);
    });
  }
  return blocks;
}

record::Batch with_strings_after(StringId base, record::Batch batch) {
  for (auto& string : batch.strings) string.first += base;
  for (std::size_t kind = 0; kind < record::All::count; ++kind) {
    const std::span<std::byte> rows = batch.tables[kind].bytes_to_change();
    const Schema& schema = record::All::schemas()[kind];
    for (const Column& column : schema.columns) {
      if (rows.empty() || std::string_view(column.style.unit) != as::string.unit) continue;
      for (std::size_t at = 0; at < rows.size(); at += schema.row_size) {
        if (const auto id = column.load(&rows[at]); id != 0) column.store(&rows[at], id + base);
      }
    }
  }
  return batch;
}

}  // namespace

JournalWriter::JournalWriter(std::filesystem::path path)
    : path_(std::move(path)),
      coders_(record::All::schemas().begin(), record::All::schemas().end()) {}

void JournalWriter::append(const record::Batch& batch) {
  for (const auto& string : batch.strings) {
    highest_string_ = std::max(highest_string_, string.first);
  }
  buffer_ = size_ == 0 ? signature_of(format_version) : "";
  Coders coders = coders_;
  put_batch(buffer_, batch, coders);
  write_out(buffer_, coders);
  // Not before, as differences must go on from the last rows that reached the disk.
  coders_ = std::move(coders);
}

void JournalWriter::append(const RankInfo& info) {
  info_ = info;
  buffer_ = size_ == 0 ? signature_of(format_version) : "";
  put_info(buffer_, info);
  write_out(buffer_, coders_);
}

void JournalWriter::replace(const RankInfo& info, const record::Batch& batch) {
  const auto temporary = path_.parent_path() / ("." + path_.filename().string() + ".part");
  try {
    JournalWriter next(temporary);
    next.append(info);
    next.tail_ = tail_;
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

void JournalWriter::put_tail(std::string& out, Coders coders) const {
  if (!tail_) return;
  const std::size_t start = out.size();
  put_block(out, tail_kind, [&] {
    put_info(out, info_);
    std::size_t blocks = 1 + put_batch(out, tail_->unfinished, coders);
    blocks += put_batch(out, with_strings_after(highest_string_ + strings_in_flight, tail_->state),
                        coders);
    // It covers all of the last tail, so the file need not be cut.
    std::uint32_t size = 0;
    out.resize(std::max<std::size_t>(out.size() + sizeof size, end_ - size_));
    size = out.size() - start;
    std::memcpy(&out[out.size() - sizeof size], &size, sizeof size);
    return blocks;
  });
}

void JournalWriter::write_out(std::string& blocks, Coders coders) {
  const auto added = static_cast<off_t>(blocks.size());
  put_tail(blocks, std::move(coders));
  const int cause = write_after_blocks(blocks);
  if (cause == 0) {
    size_ += added;
    return;
  }
  // Even a full disk has the room that the last tail took, and the tail counts the losses.
  blocks.clear();
  if (size_ > 0) put_tail(blocks, coders_);
  if (blocks.empty() || write_after_blocks(blocks) != 0) end_ = size_;
  // Without the part that got through, the blocks that are written later can still be read.
  [[maybe_unused]] const int ignored = ftruncate(file_.get(), end_);
  throw os_error("cannot write " + path_.string(), cause);
}

int JournalWriter::write_after_blocks(std::string_view bytes) {
  if (!file_) {
    file_ =
        UniqueFd(open(path_.c_str(), O_WRONLY | O_CLOEXEC | (made_ ? 0 : O_CREAT | O_EXCL), 0666));
    if (!file_) return errno;
    made_ = true;
  }
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t written =
        pwrite(file_.get(), &bytes[done], bytes.size() - done, size_ + static_cast<off_t>(done));
    if (written < 0 && errno != EINTR) return errno;
    if (written > 0) done += written;
  }
  end_ = size_ + static_cast<off_t>(bytes.size());
  return 0;
}

}  // namespace tcmpi::store
