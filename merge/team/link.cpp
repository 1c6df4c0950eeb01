#include "team/link.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <memory>

#include "base/error.hpp"

namespace tcmpi::team {
namespace {

constexpr std::size_t buffer_size = 32 << 10;
constexpr auto patience_to_connect = std::chrono::seconds(5);
// So that a machine which has vanished is noticed within a few minutes.
constexpr int seconds_between_probes = 15;

template <class Value>
void set_option(const UniqueFd& socket, int level, int name, Value value) {
  setsockopt(socket.get(), level, name, &value, sizeof value);
}

void set_timeouts(const UniqueFd& socket, std::chrono::seconds patience) {
  for (const int name : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    set_option(socket, SOL_SOCKET, name, timeval{patience.count(), 0});
  }
}

/// The port, or 0.
template <class Address>
int listen_at(UniqueFd& listener, Address address, in_port_t Address::*port) {
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  listener = UniqueFd(socket(generic->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (generic->sa_family == AF_INET6) set_option(listener, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  const bool listens = listener && bind(listener.get(), generic, size) == 0 &&
                       listen(listener.get(), SOMAXCONN) == 0 &&
                       getsockname(listener.get(), generic, &size) == 0;
  return listens ? ntohs(address.*port) : 0;
}

}  // namespace

Link::Link(UniqueFd socket) : socket_(std::move(socket)), received_(buffer_size) {
  set_option(socket_, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(socket_, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket_, IPPROTO_TCP, TCP_KEEPIDLE, seconds_between_probes);
  set_option(socket_, IPPROTO_TCP, TCP_KEEPINTVL, seconds_between_probes);
}

void Link::set_patience(std::chrono::seconds patience) { set_timeouts(socket_, patience); }

void Link::send_all(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) throw os_error("cannot send");
    bytes = bytes.subspan(std::max<ssize_t>(sent, 0));
  }
}

void Link::put_bytes(std::span<const std::byte> bytes) {
  if (unsent_.size() + bytes.size() > buffer_size) flush();
  if (bytes.size() > buffer_size) return send_all(bytes);
  unsent_.insert(unsent_.end(), bytes.begin(), bytes.end());
}

void Link::flush() {
  send_all(unsent_);
  unsent_.clear();
}

void Link::dismiss() {
  put(false);
  flush();
}

std::size_t Link::receive_some(std::span<std::byte> room) {
  for (;;) {
    const ssize_t count = recv(socket_.get(), room.data(), room.size(), 0);
    if (count > 0) return count;
    if (count == 0) throw Error("the connection was closed");
    if (errno != EINTR) throw os_error("cannot receive", errno == EAGAIN ? ETIMEDOUT : errno);
  }
}

void Link::get_bytes(std::span<std::byte> bytes) {
  flush();
  while (!bytes.empty()) {
    if (unread_.empty() && bytes.size() >= buffer_size) {
      bytes = bytes.subspan(receive_some(bytes));
      continue;
    }
    if (unread_.empty()) unread_ = std::span(received_).first(receive_some(received_));
    const std::size_t count = std::min(bytes.size(), unread_.size());
    std::copy_n(unread_.data(), count, bytes.data());
    bytes = bytes.subspan(count);
    unread_ = unread_.subspan(count);
  }
}

Listener::Listener(Reach reach) {
  if (reach == Reach::network) {
    sockaddr_in6 anywhere{};
    anywhere.sin6_family = AF_INET6;
    port_ = listen_at(socket_, anywhere, &sockaddr_in6::sin6_port);
  }
  if (port_ != 0) return;
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(reach == Reach::network ? INADDR_ANY : INADDR_LOOPBACK);
  port_ = listen_at(socket_, address, &sockaddr_in::sin_port);
  if (port_ == 0) throw os_error("cannot listen for the other merge processes");
}

UniqueFd Listener::accept_within(std::chrono::milliseconds patience) {
  pollfd waiting{socket_.get(), POLLIN, 0};
  if (poll(&waiting, 1, static_cast<int>(patience.count())) <= 0) return {};
  return UniqueFd(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
}

Link connect_to(const std::string& host, int port) {
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  const std::string name = host == host_name() ? "127.0.0.1" : host;
  if (const int code = getaddrinfo(name.c_str(), std::to_string(port).c_str(), &wanted, &found)) {
    throw Error("cannot find " + host + ": " + gai_strerror(code));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(found, freeaddrinfo);
  int cause = 0;
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    UniqueFd attempt(socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    set_timeouts(attempt, patience_to_connect);
    if (connect(attempt.get(), address->ai_addr, address->ai_addrlen) == 0) {
      return Link(std::move(attempt));
    }
    cause = errno == EINPROGRESS ? ETIMEDOUT : errno;
  }
  throw os_error("cannot reach " + host, cause);
}

}  // namespace tcmpi::team
