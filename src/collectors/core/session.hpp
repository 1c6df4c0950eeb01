#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>

#include "ring/mapping.hpp"
#include "ring/writer.hpp"

namespace tcmpi::collector {

/// This process's link to its tcmpi parent. It is never destroyed: exit handlers still record.
struct Session {
  struct TextHash {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const {
      return std::hash<std::string_view>()(text);
    }
  };

  /// Makes a ring and hands it to the parent at `mailbox`. Throws where it cannot.
  explicit Session(const std::string& mailbox);

  ring::Mapping ring;
  ring::Producer producer;
  double ticks_per_nanosecond = 1;
  std::atomic<std::uint64_t> threads{0};

  std::mutex strings_mutex;
  std::unordered_map<std::string, StringId, TextHash, std::equal_to<>> strings;
  std::size_t strings_memory = 0;
  StringId last_string = 0;

  std::mutex modules_mutex;
  std::set<std::uint64_t> module_addresses;
};

/// The session, opened on first use. Null outside tcmpi, in a forked child, or after a failure.
Session* session() noexcept;

}  // namespace tcmpi::collector
