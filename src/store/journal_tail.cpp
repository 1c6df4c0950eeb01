#include "store/journal_tail.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstring>

#include "base/posix.hpp"
#include "records/all.hpp"
#include "store/journal_format.hpp"

namespace tcmpi::store {
namespace {

constexpr std::uint32_t most_blocks = 16;
constexpr std::uint32_t most_rows = 1U << 16;

/// Empty where the file has no such bytes.
std::string bytes_at(const UniqueFd& file, off_t offset, std::size_t size) {
  std::string bytes(size, '\0');
  const bool whole = pread(file.get(), bytes.data(), size, offset) == static_cast<ssize_t>(size);
  return whole ? bytes : "";
}

void add_to(Snapshot& snapshot, const TailBlock& block, const std::string& name) {
  Decoder payload(block.payload, name);
  if (block.kind == info_kind) {
    RankInfo::for_each_field(snapshot.info, [&](const char*, auto& field) { payload.get(field); });
  }
  for (std::uint32_t row = 0; block.kind == strings_kind && row < block.rows; ++row) {
    payload.get(snapshot.strings[static_cast<StringId>(payload.number())]);
  }
  snapshot.for_each_table([&]<class Row>(std::vector<Row>& rows) {
    if (block.kind != record::All::index_of<Row>()) return;
    rows.resize(block.rows);
    PlaneCoder(Row::schema()).decode(block.planes(), std::as_writable_bytes(std::span(rows)));
  });
}

}  // namespace

PlaneRows TailBlock::planes() const {
  return find_planes(record::All::schemas()[kind], rows, payload).value_or(PlaneRows{});
}

std::vector<TailBlock> blocks_in_tail(std::string_view payload, std::uint32_t count,
                                      const std::string& name) {
  const auto require = [&](bool sound) {
    if (!sound) throw Error(name + " is damaged");
  };
  require(count <= most_blocks && payload.size() <= largest_tail);
  std::vector<TailBlock> blocks;
  while (blocks.size() < count) {
    BlockHeader header{};
    require(payload.size() >= sizeof header);
    std::memcpy(&header, payload.data(), sizeof header);
    payload.remove_prefix(sizeof header);
    require(header.size <= payload.size() && header.rows > 0 && header.rows <= most_rows);
    blocks.push_back({header.kind, header.rows, std::string(payload.substr(0, header.size))});
    payload.remove_prefix(header.size);
    require(header.kind < record::All::count
                ? blocks.back().planes().count > 0
                : header.kind == info_kind || header.kind == strings_kind);
  }
  return blocks;
}

std::optional<Snapshot> read_journal_tail(const std::filesystem::path& path) {
  const std::string name = path;
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) throw os_error("cannot read " + name);
  const std::string signature = signature_of(format_version);
  std::uint32_t size = 0;
  const std::string footer = bytes_at(file, status.st_size - off_t{sizeof size}, sizeof size);
  if (footer.empty() || bytes_at(file, 0, signature.size()) != signature) return std::nullopt;
  std::memcpy(&size, footer.data(), sizeof size);
  BlockHeader header{};
  if (size < sizeof header || size > largest_tail) return std::nullopt;
  const std::string tail = bytes_at(file, status.st_size - size, size);
  if (tail.empty()) return std::nullopt;
  std::memcpy(&header, tail.data(), sizeof header);
  if (header.kind != tail_kind || header.checksum != checksum_of(tail)) return std::nullopt;
  Snapshot snapshot;
  for (const TailBlock& block :
       blocks_in_tail(std::string_view(tail).substr(sizeof header), header.rows, name)) {
    add_to(snapshot, block, name);
  }
  return snapshot;
}

}  // namespace tcmpi::store
