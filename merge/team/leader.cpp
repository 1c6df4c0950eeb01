#include "team/leader.hpp"

#include <random>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tcmpi::team {
namespace {

using namespace std::chrono_literals;

// More would only wait for the leader, and each takes one of its file descriptors.
constexpr std::size_t most_links = 64;
// One that comes after the end finds no meeting, and merges the run again.
constexpr auto time_to_arrive = 2s;
// A stalled follower would hold up all the work behind its task.
constexpr auto longest_errand = 120s;

Secret new_secret() {
  std::random_device random;
  std::uniform_int_distribution<std::uint64_t> any;
  return {any(random), any(random)};
}

void delegate_over(const std::stop_token& stop, Link& link) {
  try {
    parallel::delegate_tasks(link, stop);
  } catch (const std::exception& error) {
    tell_user(std::string("a merge process was lost (") + error.what() + "); others do its work");
  }
}

}  // namespace

Leader::Leader(Meeting& meeting, Listener::Reach reach, int followers, unsigned threads,
               unsigned most_threads)
    : meeting_(meeting),
      listener_(reach),
      invitation_{{}, listener_.port(), new_secret(), new_secret()},
      awaited_(followers),
      threads_(static_cast<int>(threads)),
      most_threads_(static_cast<int>(most_threads)) {
  sched_getaffinity(0, sizeof cores_, &cores_);
  host_name().copy(invitation_.host.data(), invitation_.host.size() - 1);
  meeting.invite(invitation_);
  doorkeeper_ = std::jthread([this](const std::stop_token& stop) { keep_the_door(stop); });
}

Leader::~Leader() {
  while (awaited_ > 0 && std::chrono::steady_clock::now() < start_ + time_to_arrive) {
    std::this_thread::sleep_for(2ms);
  }
  doorkeeper_ = {};
  meeting_.close();
  delegators_.clear();
  for (Link& link : links_) {
    try {
      link.dismiss();
    } catch (const Error&) {
      continue;  // it has gone already
    }
  }
}

void Leader::keep_the_door(const std::stop_token& stop) {
  for (auto touched = start_; !stop.stop_requested();) {
    if (const auto now = std::chrono::steady_clock::now(); now > touched + 1s) {
      meeting_.touch();
      touched = now;
    }
    try {
      if (UniqueFd socket = listener_.accept_within(20ms)) admit(Link(std::move(socket)));
    } catch (const std::exception&) {
      continue;  // a stranger, or one that has gone: the work gets done without it
    }
  }
}

void Leader::admit(Link link) {
  link.set_patience(2s);
  const auto hello = link.get<Hello>();
  if (hello.password != invitation_.password) return;
  if (hello.is_first != 0) --awaited_;
  Role role = Role::is_spare;
  if (links_.size() < most_links) {
    role = hello.is_first != 0 && borrow_cores(hello) ? Role::lends_cores : Role::runs_errands;
  }
  link.put(Welcome{invitation_.answer, role});
  link.flush();
  if (role == Role::is_spare) return;
  link.set_patience(longest_errand);
  Link& kept = links_.emplace_back(std::move(link));
  if (role == Role::runs_errands) delegators_.emplace_back(delegate_over, std::ref(kept));
}

bool Leader::borrow_cores(const Hello& hello) {
  // New threads are bound as this one is. A control group may forbid it.
  cpu_set_t granted;
  if (hello.machine != this_machine() ||
      sched_setaffinity(0, sizeof hello.cores, &hello.cores) != 0 ||
      sched_getaffinity(0, sizeof granted, &granted) != 0 || !CPU_EQUAL(&granted, &hello.cores)) {
    return false;
  }
  CPU_OR(&cores_, &cores_, &hello.cores);
  const int more = std::min(static_cast<int>(hello.threads),
                            std::min(CPU_COUNT(&cores_), most_threads_) - threads_);
  if (more <= 0) return true;
  borrowed_.emplace_back(more + 1);
  threads_ += more;
  return true;
}

}  // namespace tcmpi::team
