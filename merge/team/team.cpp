#include "team/team.hpp"

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/job.hpp"
#include "base/text.hpp"
#include "team/leader.hpp"

namespace tcmpi::team {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto silence_of_the_dead = 15s;

Listener::Reach reach_of(const JobPlace& place) {
  const std::string all = std::to_string(place.size);
  const bool on_one_node =
      (place.launcher == "mpirun" && environment("OMPI_COMM_WORLD_LOCAL_SIZE") == all) ||
      (place.launcher == "hydra" && environment("MPI_LOCALNRANKS") == all) ||
      (place.launcher == "torchrun" && environment("LOCAL_WORLD_SIZE") == all) ||
      (place.launcher == "srun" && environment("SLURM_STEP_NUM_NODES") == "1");
  return on_one_node ? Listener::Reach::this_machine : Listener::Reach::network;
}

struct Admission {
  Link link;
  Role role;
};

Admission join(const Invitation& invitation, unsigned threads, bool is_first) {
  Link link = connect_to(invitation.host.data(), static_cast<int>(invitation.port));
  Hello hello{invitation.password, this_machine(), {}, threads, is_first};
  sched_getaffinity(0, sizeof hello.cores, &hello.cores);
  link.set_patience(silence_of_the_dead);
  link.put(hello);
  const auto welcome = link.get<Welcome>();
  if (welcome.answer != invitation.answer) throw Error("something else has the leader's port");
  link.set_patience(0s);
  return {std::move(link), welcome.role};
}

void serve(Admission admission, const Plan& plan) {
  while (admission.role != Role::is_spare && admission.link.await_errand()) {
    plan.run_errand(admission.link);
  }
}

void follow(Admission first, const Invitation& invitation, const Plan& plan) {
  const auto serve_too = [&] {
    try {
      serve(join(invitation, plan.threads, false), plan);
    } catch (const std::exception&) {
      return;  // the leader does without this thread
    }
  };
  std::vector<std::jthread> threads;
  try {
    while (first.role == Role::runs_errands && threads.size() + 1 < plan.threads) {
      threads.emplace_back(serve_too);
    }
  } catch (const std::system_error&) {
    threads.shrink_to_fit();  // fewer will do
  }
  try {
    serve(std::move(first), plan);
  } catch (const Error& error) {
    throw Error(std::string("the leading merge process was lost (") + error.what() + ")");
  }
}

/// False where the meeting has no leader. One that cannot be reached is left to do it alone.
bool attend(const Meeting& meeting, const Plan& plan) {
  std::optional<std::string> obstacle;
  std::int64_t touched = 0;
  Clock::time_point last_sign_of_life = Clock::now();
  for (bool was_open = false, was_told = false;; was_open = true) {
    const std::optional<Meeting::Look> look = meeting.look();
    if (!look) return was_open && obstacle;
    if (std::exchange(touched, look->touched) != look->touched && was_open) {
      last_sign_of_life = Clock::now();
      if (obstacle && !std::exchange(was_told, true)) tell_user(*obstacle + "; it merges alone");
    } else if (Clock::now() > last_sign_of_life + silence_of_the_dead) {
      meeting.remove_abandoned();
      return false;
    }
    if (look->invitation && !obstacle) {
      std::optional<Admission> admission;
      try {
        admission.emplace(join(*look->invitation, plan.threads, true));
      } catch (const Error& error) {
        obstacle = std::string("the leading merge process is not to be had: ") + error.what();
        continue;
      }
      follow(std::move(*admission), *look->invitation, plan);
      return true;
    }
    std::this_thread::sleep_for(obstacle ? 200ms : 5ms);
  }
}

}  // namespace

void work_together(const Plan& plan) {
  const JobPlace place = job_place_from_environment();
  if (place.size == 1) return plan.lead();
  const std::string job = place.launcher + " " + place.key + " " + plan.version;
  Meeting meeting(plan.directory + "/.merge-" + std::to_string(hash_text(job, place.size)));
  std::optional<Leader> leader;
  for (;;) {
    try {
      if (meeting.open()) {
        leader.emplace(meeting, reach_of(place), place.size - 1, plan.threads, plan.most_threads);
        break;
      }
    } catch (const std::exception&) {
      meeting.close();
      break;  // where the directory is at fault, the work will say so in its own words
    }
    if (attend(meeting, plan)) return;
    std::this_thread::sleep_for(5ms);  // NFS may go on denying a file that it cannot create
  }
  plan.lead();
}

}  // namespace tcmpi::team
