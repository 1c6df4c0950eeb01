#include "files/errands.hpp"

#include "base/error.hpp"
#include "files/rank_reading.hpp"

namespace tcmpi::files {
namespace {

using assembly::Digest;
using team::Link;

enum class Errand : std::uint8_t { digest, pack };

struct Sender {
  Link& link;

  void operator()(std::int64_t number) const { link.put(number); }
  void operator()(const Strings& strings) const {
    link.put(strings.size());
    for (const std::string& text : strings) link.put_list(text);
  }
  template <std::ranges::contiguous_range List>
  void operator()(const List& list) const {
    link.put_list(list);
  }
};

struct Receiver {
  Link& link;

  void operator()(std::int64_t& number) const { number = link.get<std::int64_t>(); }
  void operator()(Strings& strings) const {
    strings.resize(link.get<std::size_t>());
    for (std::string& text : strings) link.get_list(text);
  }
  template <std::ranges::contiguous_range List>
  void operator()(List& list) const {
    link.get_list(list);
  }
};

template <class Carry>
void carry_digest(Digest& digest, Carry carry) {
  RankInfo::for_each_field(digest.recording.info, [&](const char*, auto& field) { carry(field); });
  carry(digest.recording.strings);
  digest.recording.for_each_table(carry);
  carry(digest.own.strings);
  digest.own.for_each_table(carry);
  digest.for_each_list(carry);
}

void digest_here(Link& link, const std::filesystem::path& run) {
  std::string name;
  link.get_list(name);
  const auto rank = link.get<std::int64_t>();
  RankReading reading;
  try {
    reading = read_rank(run / name, rank);
  } catch (const Error& error) {
    reading.damage = error.what();
  }
  link.put(!reading.damage);
  if (!reading.damage) carry_digest(reading.digest, Sender{link});
}

void pack_here(Link& link) {
  thread_local std::vector<std::byte> rows;
  const Schema& schema = timeline::Timeline::schemas().at(link.get<std::size_t>());
  const auto chunk_rows = link.get<std::size_t>();
  link.get_list(rows);
  for (const auto& column : store::pack_rows(schema, rows, chunk_rows)) link.put_list(column);
}

}  // namespace

std::optional<Digest> digest_elsewhere(Link& link, const std::filesystem::path& file,
                                       std::int64_t rank) {
  link.start_errand();
  link.put(Errand::digest);
  link.put_list(file.filename().string());
  link.put(rank);
  if (!link.get<bool>()) return std::nullopt;
  Digest digest;
  carry_digest(digest, Receiver{link});
  return digest;
}

store::PackedChunk pack_elsewhere(Link& link, std::size_t table, std::span<const std::byte> rows,
                                  std::size_t chunk_rows) {
  link.start_errand();
  link.put(Errand::pack);
  link.put(table);
  link.put(chunk_rows);
  link.put_list(rows);
  store::PackedChunk chunk(timeline::Timeline::schemas()[table].columns.size());
  for (auto& column : chunk) link.get_list(column);
  return chunk;
}

void run_errand(Link& link, const std::filesystem::path& run) {
  if (link.get<Errand>() == Errand::digest) {
    digest_here(link, run);
  } else {
    pack_here(link);
  }
}

}  // namespace tcmpi::files
