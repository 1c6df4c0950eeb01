#include "parallel/tasks.hpp"

#include <sched.h>

#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <system_error>
#include <utility>

namespace tcmpi::parallel {
namespace {

using Lock = std::unique_lock<std::mutex>;

/// Work that is under way.
struct Job {
  const Work& work;
  std::size_t next = 0;
  std::size_t delivered = 0;
  std::size_t running = 0;
  std::size_t waiting = 0;  ///< the deliveries in `ready` that hold something
  bool delivering = false;
  std::vector<std::size_t> handed_back{};
  std::map<std::size_t, Delivery> ready{};
  std::exception_ptr failure{};
  std::size_t failed_task = SIZE_MAX;

  [[nodiscard]] bool is_over() const {
    return running == 0 && (delivered == work.tasks || failure);
  }

  void fail(std::size_t task, std::exception_ptr cause) {
    if (failure && task >= failed_task) return;
    failed_task = task;
    failure = std::move(cause);
  }
};

class Board {
 public:
  void run(const Work& work) {
    Job job{work};
    Lock lock(mutex_);
    jobs_.push_back(&job);
    if (work.label != nullptr) stage_ = work.label;
    changed_.notify_all();
    if (work.meanwhile) attempt(lock, job, 0, work.meanwhile);
    while (!job.is_over()) {
      // Older work could keep this thread long after its own is done.
      if (Job* open = find_open(&job)) {
        run_one(lock, *open);
      } else {
        changed_.wait(lock);
      }
    }
    std::erase(jobs_, &job);
    lock.unlock();
    if (job.failure) std::rethrow_exception(job.failure);
  }

  void help(const std::stop_token& stop, team::Link* link) {
    const std::stop_callback wake(stop, [&] {
      const Lock lock(mutex_);
      changed_.notify_all();
    });
    Lock lock(mutex_);
    ++takers_;
    std::exception_ptr broken;
    while (!stop.stop_requested() && !broken) {
      Job* open = link != nullptr ? find_delegable() : find_open(nullptr);
      if (open == nullptr) {
        changed_.wait(lock);
      } else if (link == nullptr) {
        run_one(lock, *open);
      } else {
        broken = delegate_one(lock, *open, *link);
      }
    }
    --takers_;
    if (broken) std::rethrow_exception(broken);
  }

  void announce(const char* stage) {
    const Lock lock(mutex_);
    stage_ = stage;
  }

  Progress progress() {
    const Lock lock(mutex_);
    for (const Job* job : jobs_) {
      if (job->work.label == nullptr || job->work.tasks == 0) continue;
      return {job->work.label,
              static_cast<double>(job->delivered) / static_cast<double>(job->work.tasks)};
    }
    return {stage_, std::nullopt};
  }

 private:
  /// Results that wait for their turn take memory, so few may.
  [[nodiscard]] bool has_fresh_task(const Job& job) const {
    return !job.failure && job.next < job.work.tasks && job.waiting < 2 * takers_;
  }

  /// The newest job with a task to take, back to `oldest`.
  Job* find_open(const Job* oldest) const {
    // NOLINTNEXTLINE(modernize-loop-convert): clang 14 cannot compile the library's views
    for (auto job = jobs_.rbegin(); job != jobs_.rend(); ++job) {
      if (has_fresh_task(**job) || (!(*job)->failure && !(*job)->handed_back.empty())) return *job;
      if (*job == oldest) break;
    }
    return nullptr;
  }

  [[nodiscard]] Job* find_delegable() const {
    for (Job* job : jobs_) {
      if (job->work.delegate && has_fresh_task(*job)) return job;
    }
    return nullptr;
  }

  /// Runs `step` without the lock, and says whether it succeeded.
  template <class Step>
  static bool attempt(Lock& lock, Job& job, std::size_t task, const Step& step) {
    std::exception_ptr failure;
    lock.unlock();
    try {
      step();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (failure) job.fail(task, failure);
    return !failure;
  }

  void run_one(Lock& lock, Job& job) {
    std::size_t task = job.next;
    if (job.handed_back.empty()) {
      ++job.next;
    } else {
      task = job.handed_back.back();
      job.handed_back.pop_back();
    }
    ++job.running;
    Delivery delivery;
    if (attempt(lock, job, task, [&] { delivery = job.work.run(task); })) {
      deliver(lock, job, task, std::move(delivery));
    }
    --job.running;
    changed_.notify_all();
  }

  std::exception_ptr delegate_one(Lock& lock, Job& job, team::Link& link) {
    const std::size_t task = job.next++;
    ++job.running;
    std::optional<Delivery> delivery;
    std::exception_ptr broken;
    lock.unlock();
    try {
      delivery = job.work.delegate(task, link);
    } catch (...) {
      broken = std::current_exception();
    }
    lock.lock();
    if (delivery) {
      deliver(lock, job, task, std::move(*delivery));
    } else {
      job.handed_back.push_back(task);
    }
    --job.running;
    changed_.notify_all();
    return broken;
  }

  /// Whoever finds the next result ready delivers it, and those behind it.
  void deliver(Lock& lock, Job& job, std::size_t task, Delivery delivery) {
    if (delivery) ++job.waiting;
    job.ready.emplace(task, std::move(delivery));
    if (job.delivering) return;
    job.delivering = true;
    while (auto due = job.ready.extract(job.delivered)) {
      if (due.mapped()) {
        if (!attempt(lock, job, due.key(), [&] { std::exchange(due.mapped(), nullptr)(); })) break;
        --job.waiting;
      }
      ++job.delivered;
      changed_.notify_all();
    }
    job.delivering = false;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Job*> jobs_;
  std::size_t takers_ = 1;
  const char* stage_ = nullptr;
};

Board& board() {
  static Board only;
  return only;
}

}  // namespace

void in_order(const Work& work) { board().run(work); }

void for_each(std::size_t tasks, const std::function<void(std::size_t)>& run) {
  if (tasks == 1) return run(0);
  if (tasks == 0) return;
  in_order({.tasks = tasks, .run = [&](std::size_t task) {
              run(task);
              return Delivery();
            }});
}

unsigned usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1U, std::thread::hardware_concurrency());
}

Threads::Threads(unsigned count) {
  try {
    while (threads_.size() + 1 < count) {
      threads_.emplace_back([](const std::stop_token& stop) { board().help(stop, nullptr); });
    }
  } catch (const std::system_error&) {
    return;  // login nodes limit the threads of a user, and fewer will do
  }
}

Threads::~Threads() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

void delegate_tasks(team::Link& link, const std::stop_token& stop) { board().help(stop, &link); }

void announce(const char* stage) { board().announce(stage); }

Progress progress() { return board().progress(); }

}  // namespace tcmpi::parallel
