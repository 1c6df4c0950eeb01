#include "ring/mailbox.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstddef>
#include <cstring>
#include <random>

#include "base/error.hpp"

namespace tcmpi::ring {
namespace {

struct Address {
  explicit Address(const std::string& name) {
    address.sun_family = AF_UNIX;
    const std::size_t copied = name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
    length = offsetof(sockaddr_un, sun_path) + 1 + copied;
  }
  sockaddr_un address{};
  socklen_t length;
};

/// A one-byte datagram with room for a descriptor and credentials.
struct Datagram {
  Datagram() {
    message.msg_iov = &part;
    message.msg_iovlen = 1;
    message.msg_control = control.data();
    message.msg_controllen = control.size();
  }
  Datagram(const Datagram&) = delete;
  Datagram& operator=(const Datagram&) = delete;

  char byte = 0;
  iovec part{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int)) + CMSG_SPACE(sizeof(ucred))> control{};
  msghdr message{};
};

UniqueFd datagram_socket() { return UniqueFd(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)); }

}  // namespace

void send_ring(const std::string& mailbox, const UniqueFd& memory) {
  const UniqueFd sender = datagram_socket();
  const timeval patience{.tv_sec = 5, .tv_usec = 0};
  setsockopt(sender.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);

  Address to(mailbox);
  Datagram datagram;
  datagram.message.msg_name = &to.address;
  datagram.message.msg_namelen = to.length;
  datagram.message.msg_controllen = CMSG_SPACE(sizeof(int));
  cmsghdr* rights = CMSG_FIRSTHDR(&datagram.message);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(sizeof(int));
  const int descriptor = memory.get();
  std::memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);

  while (sendmsg(sender.get(), &datagram.message, MSG_NOSIGNAL) < 0) {
    if (errno != EINTR) throw os_error("cannot reach the tcmpi process that started the program");
  }
}

bool send_wake_up(const std::string& mailbox) noexcept {
  const UniqueFd sender = datagram_socket();
  const Address to(mailbox);
  const char byte = 0;
  return sendto(sender.get(), &byte, 1, MSG_NOSIGNAL | MSG_DONTWAIT,
                reinterpret_cast<const sockaddr*>(&to.address), to.length) == 1 ||
         errno != ECONNREFUSED;
}

Mailbox::Mailbox() : socket_(datagram_socket()) {
  std::random_device random;
  name_ = "tcmpi-" + std::to_string(random()) + "-" + std::to_string(random());
  const Address own(name_);
  const int on = 1;
  if (!socket_ || setsockopt(socket_.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on) != 0 ||
      bind(socket_.get(), reinterpret_cast<const sockaddr*>(&own.address), own.length) != 0) {
    throw os_error("cannot open a socket for the collectors");
  }
}

std::optional<Mailbox::Letter> Mailbox::receive() {
  while (true) {
    Datagram datagram;
    if (recvmsg(socket_.get(), &datagram.message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0) return {};
    Letter letter;
    bool trusted = false;
    for (cmsghdr* part = CMSG_FIRSTHDR(&datagram.message); part != nullptr;
         part = CMSG_NXTHDR(&datagram.message, part)) {
      if (part->cmsg_type == SCM_CREDENTIALS) {
        ucred sender{};
        std::memcpy(&sender, CMSG_DATA(part), sizeof sender);
        letter.sender = sender.pid;
        trusted = sender.uid == getuid();
      } else if (part->cmsg_type == SCM_RIGHTS) {
        for (std::size_t at = 0; CMSG_LEN(at + sizeof(int)) <= part->cmsg_len; at += sizeof(int)) {
          int descriptor = -1;
          std::memcpy(&descriptor, CMSG_DATA(part) + at, sizeof descriptor);
          letter.memory = UniqueFd(descriptor);
        }
      }
    }
    if (trusted) return letter;
  }
}

}  // namespace tcmpi::ring
