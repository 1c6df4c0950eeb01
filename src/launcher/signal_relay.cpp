#include "launcher/signal_relay.hpp"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"

namespace tcmpi::launcher {
namespace {

// Slurm signals a step's processes one after the other.
constexpr timespec time_for_the_rest_of_the_group{.tv_sec = 0, .tv_nsec = 20'000'000};

constexpr std::array requests_to_end{SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGXCPU};

sigset_t relayed_signals() {
  sigset_t set;
  sigfillset(&set);
  // Faults are this process's own, and job control must stop it with the program.
  for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTSTP, SIGTTIN, SIGTTOU}) {
    sigdelset(&set, own);
  }
  return set;
}

[[noreturn]] void be_witness(int socket) {
  prctl(PR_SET_NAME, "signal-witness");  // so that `pkill tcmpi` counts as meant for tcmpi alone
  for (const int descriptor : open_descriptors()) {
    if (descriptor != socket)
      close(descriptor);  // nobody must wait for the witness to close a pipe
  }
  for (int number = 0; recv(socket, &number, sizeof number, 0) == sizeof number;) {
    sigset_t asked;
    sigemptyset(&asked);
    sigaddset(&asked, number);
    const bool got = sigtimedwait(&asked, nullptr, &time_for_the_rest_of_the_group) == number;
    send(socket, &got, sizeof got, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

int SignalRelay::request_to_end() const {
  if (request_to_end_ != 0) return request_to_end_;
  sigset_t pending;
  sigpending(&pending);
  for (const int number : requests_to_end) {
    if (sigismember(&pending, number) == 1) return number;
  }
  return 0;
}

SignalRelay::SignalRelay() {
  const sigset_t relayed = relayed_signals();
  sigprocmask(SIG_BLOCK, &relayed, &inherited_.mask);
  struct sigaction keep_status {};  // where SIGCHLD is ignored, the kernel discards exit statuses
  keep_status.sa_handler = SIG_DFL;
  sigaction(SIGCHLD, &keep_status, &inherited_.on_child);
  signals_ = UniqueFd(signalfd(-1, &relayed, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals_) throw os_error("cannot watch for signals");
}

void SignalRelay::start_witness() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  witness_socket_ = UniqueFd(ends[0]);
  const UniqueFd far_end(ends[1]);
  const timeval patience{.tv_sec = 1, .tv_usec = 0};
  setsockopt(witness_socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  witness_ = fork();
  if (witness_ == 0) be_witness(far_end.get());
}

bool SignalRelay::witness_got(int number) {
  bool got = false;
  if (send(witness_socket_.get(), &number, sizeof number, MSG_NOSIGNAL) != sizeof number ||
      recv(witness_socket_.get(), &got, sizeof got, 0) != sizeof got) {
    stop();  // twice is better than never
  }
  return got;
}

void SignalRelay::relay_to(pid_t program) {
  for (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof signal) == sizeof signal;) {
    const auto number = static_cast<int>(signal.ssi_signo);
    const bool from_own_write = static_cast<pid_t>(signal.ssi_pid) == getpid();
    if (number == SIGCHLD || from_own_write) continue;
    if (request_to_end_ == 0 && std::ranges::count(requests_to_end, number) > 0) {
      request_to_end_ = number;
    }
    const bool sent_to_group = witness_got(number);
    if (static_cast<pid_t>(signal.ssi_pid) == program) {  // meant for what tcmpi stands in front of
      if (!sent_to_group) kill(getppid(), number);
    } else if (!sent_to_group || getpgid(program) != getpgrp()) {
      kill(program, number);
    }
  }
}

void SignalRelay::stop() {
  witness_socket_ = {};
  if (witness_ <= 0) return;
  kill(witness_, SIGKILL);
  waitpid(std::exchange(witness_, -1), nullptr, 0);
}

}  // namespace tcmpi::launcher
