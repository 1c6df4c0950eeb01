#pragma once

#include <chrono>
#include <span>
#include <string>
#include <vector>

#include "base/posix.hpp"

namespace tcmpi::team {

/// A connection between two processes of the same tcmpi. Every failure is an Error.
class Link {
 public:
  explicit Link(UniqueFd socket);

  /// How long the other end may be silent; 0 for ever.
  void set_patience(std::chrono::seconds patience);

  void put_bytes(std::span<const std::byte> bytes);
  void flush();

  /// Sends first what has been put.
  void get_bytes(std::span<std::byte> bytes);

  template <class Value>
  void put(const Value& value) {
    static_assert(std::is_trivially_copyable_v<Value>);
    put_bytes(std::as_bytes(std::span(&value, 1)));
  }

  template <class Value>
  Value get() {
    Value value{};
    get_bytes(std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  /// For a string, or a vector or span of plain values.
  template <class List>
  void put_list(const List& list) {
    put(list.size());
    put_bytes(std::as_bytes(std::span(list)));
  }

  template <class List>
  void get_list(List& list) {
    list.resize(get<std::size_t>());
    get_bytes(std::as_writable_bytes(std::span(list)));
  }

  /// The leader says one of these, and a follower waits for it.
  void start_errand() { put(true); }
  void dismiss();
  bool await_errand() { return get<bool>(); }

 private:
  void send_all(std::span<const std::byte> bytes);
  std::size_t receive_some(std::span<std::byte> room);

  UniqueFd socket_;
  std::vector<std::byte> unsent_;
  std::vector<std::byte> received_;
  std::span<std::byte> unread_;
};

/// Listens on a port that the system chooses.
class Listener {
 public:
  enum class Reach : bool { this_machine, network };

  explicit Listener(Reach reach);

  [[nodiscard]] int port() const { return port_; }

  /// None where nobody came in time.
  UniqueFd accept_within(std::chrono::milliseconds patience);

 private:
  UniqueFd socket_;
  int port_ = 0;
};

Link connect_to(const std::string& host, int port);

}  // namespace tcmpi::team
