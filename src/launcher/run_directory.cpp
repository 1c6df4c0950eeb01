#include "launcher/run_directory.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <numeric>
#include <random>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/posix.hpp"
#include "base/text.hpp"
#include "launcher/attempts.hpp"
#include "store/rank_file.hpp"
#include "store/run_files.hpp"
#include "store/scratch_links.hpp"

namespace tcmpi::launcher {
namespace {

namespace fs = std::filesystem;

// Directories serve as locks and counters, because flock fails on Lustre and NFS.
constexpr const char* lock_name = ".lock";
constexpr const char* active_name = ".active";
constexpr const char* roll_call_name = ".roll-call";
constexpr Nanos patience_with_lock = 20 * second;
constexpr useconds_t longest_pause = 100'000;
constexpr int most_files_to_list = 64;

std::string make_run_id(const JobPlace& place) {
  const bool restarts = place.launcher == "torchrun";  // perhaps with another size
  std::uint64_t id = hash_text(place.key, restarts ? 0 : place.size);
  // One rank has nobody to agree with but its restarts, and an interactive step runs many programs.
  if (place.size == 1 && !restarts) {
    std::random_device random;
    id = hash_step(random(), random());
  }
  return fmt::format("{:016x}", id);
}

fs::path default_name(const std::string& program, const JobPlace& place, const std::string& id) {
  // The ranks of a job with several programs must still agree.
  const bool several = parse_integer(environment("OMPI_NUM_APP_CTX")) > 1;
  std::string name =
      "tcmpi-" + (several ? "mpmd" : fs::path(program).filename().string().substr(0, 64));
  if (!place.label.empty()) name.append("-").append(place.label);
  std::replace_if(
      name.begin(), name.end(),
      [](unsigned char byte) { return std::isalnum(byte) == 0 && byte != '.' && byte != '-'; },
      '_');
  // Among the thousands of mpiruns of one sweep, two may well share these digits.
  const fs::path brief = name + "-" + id.substr(0, 6);
  const std::string holder = read_small_file(brief / store::run_id_name);
  return holder.empty() || holder == id ? brief : fs::path(name + "-" + id);
}

void remove_files(const fs::path& directory, const store::RunFiles& files) {
  fs::remove(directory / store::communicator_name);
  for (const auto* list :
       {&files.rank_files, &files.journals, &files.timelines, &files.unfinished, &files.reserved}) {
    for (const fs::path& file : *list) fs::remove(file);
  }
}

void remove_run(const fs::path& run) {
  const store::RunFiles files = store::list_run_files(run);
  remove_files(run, files);
  for (const fs::path& extra : files.extra_runs) {
    if (!fs::is_directory(fs::symlink_status(extra))) continue;
    remove_files(extra, store::list_run_files(extra));
    rmdir(extra.c_str());  // it stays if the user has put something there
  }
  fs::remove_all(run / active_name);
  fs::remove_all(run / roll_call_name);
  fs::remove_all(run / store::scratch_links_name);
  Attempts::forget(run);
}

/// It stops at the first sign of one, since every rank of a job that is refused asks.
bool holds_a_run(const fs::path& run) {
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(run, error)) {
    const std::string name = entry.path().filename();
    if (store::rank_in_name(name) || store::is_journal_name(name) || name == store::timeline_name ||
        name == store::previous_timeline_name || name == store::scratch_links_name) {
      return true;
    }
  }
  if (error) throw os_error("cannot read " + run.string(), error.value());
  return false;
}

/// Where tasks have several workers each, a task's number is no rank.
bool is_of_another_tasks_worker(const fs::path& file, const JobPlace& place) {
  try {
    const RankInfo info = store::read_rank_info(file);
    return place.size > 1 && info.mpi_thread == 0 && info.world_size > place.size;
  } catch (const Error&) {
    return false;
  }
}

bool asked_to_stop() {
  sigset_t pending;
  sigpending(&pending);
  return sigismember(&pending, SIGINT) == 1 || sigismember(&pending, SIGTERM) == 1;
}

/// Whether it may have been made as this job started, and not by one that was killed.
bool is_recent(const fs::path& lock) {
  std::error_code gone;
  const auto made = fs::last_write_time(lock, gone);
  return !gone && fs::file_time_type::clock::now() - made < std::chrono::minutes(1);
}

class DirectoryLock {
 public:
  explicit DirectoryLock(const fs::path& run)
      : path_(run / lock_name), held_(mkdir(path_.c_str(), 0777) == 0) {
    if (!held_ && errno != EEXIST) throw os_error("cannot write to " + run.string());
  }
  DirectoryLock(const DirectoryLock&) = delete;
  DirectoryLock& operator=(const DirectoryLock&) = delete;
  ~DirectoryLock() {
    if (held_) rmdir(path_.c_str());
  }

  explicit operator bool() const { return held_; }

 private:
  fs::path path_;
  bool held_;
};

/// Of the processes that find `is_done` false, one does the work while the others wait.
template <class Check, class Work>
void do_once(const fs::path& run, Check is_done, Work work) {
  Nanos deadline = 0;
  std::optional<fs::file_time_type> last_change;
  for (useconds_t pause = 1'000; !is_done(); pause = std::min(2 * pause, longest_pause)) {
    if (const DirectoryLock lock(run); lock) {
      if (!is_done()) work();
      return;
    }
    if (asked_to_stop()) throw Error("stopped while waiting for " + (run / lock_name).string());
    // Removing thousands of files takes long, but changes the directory all the while.
    if (const auto change = fs::last_write_time(run); change != last_change) {
      last_change = change;
      deadline = read_clock() + patience_with_lock;
    }
    if (read_clock() > deadline) {
      if (is_recent(run / lock_name)) throw StalledDirectory(run.string() + " stays locked");
      throw Error(fmt::format("{} is locked; if no job is starting there, remove {}", run.string(),
                              (run / lock_name).string()));
    }
    usleep(pause);
  }
}

void join_attempt(const fs::path& run, const JobPlace& place) {
  const Attempts attempts(run, run / active_name, place);
  do_once(
      run, [&] { return attempts.join(); },
      [&] {
        attempts.begin_next();
        std::ignore = attempts.join();
      });
  attempts.set_own_files_aside();
}

}  // namespace

RunDirectory::RunDirectory(const fs::path& path, const std::string& program, const JobPlace& place,
                           bool force, const fs::path& scratch)
    : run_id_(make_run_id(place)),
      path_(path.empty() ? default_name(program, place, run_id_) : path),
      presence_(path_ / active_name / fmt::format("{}-{}", place.rank, getpid())) {
  std::error_code error;
  created_ = fs::create_directories(path_, error);
  if (error) throw os_error("cannot make the directory " + path_.string(), error.value());
  do_once(
      path_, [&] { return is_ours(); }, [&] { take_over(force); });
  if (place.launcher == "torchrun") join_attempt(path_, place);
  // One job may run tcmpi twice, and some launchers give no id that tells two jobs apart.
  if (const fs::path own = store::rank_file_path(path_, place.rank);
      fs::exists(own) && !is_of_another_tasks_worker(own, place)) {
    if (!force) refuse_earlier_run();
    fs::remove(own);
  }
  enter();
  if (scratch.empty()) return;
  try {
    scratch_.emplace(scratch, path_, place.rank);
  } catch (const Error& failure) {  // one node's bad disk must not cost the job
    tell_user(std::string(failure.what()) + "; writing to " + path_.string() + " instead");
  }
}

void RunDirectory::empty_scratch() const {
  if (scratch_) scratch_->empty();
}

bool RunDirectory::has_files_of(int tasks, const std::vector<int>& chosen) const {
  const std::int64_t count =
      chosen.empty() ? tasks
                     : std::lower_bound(chosen.begin(), chosen.end(), tasks) - chosen.begin();
  if (count <= most_files_to_list) {
    return std::ssize(store::list_run_files(path_).rank_files) >= count;
  }
  // Every task may ask. Looking in a random order, all of them together make N log N looks.
  std::random_device random;
  std::int64_t stride = random() % count;
  while (std::gcd(stride, count) != 1) ++stride;
  for (std::int64_t look = 0, at = random() % count; look < count; ++look) {
    at = (at + stride) % count;
    const Rank rank = chosen.empty() ? static_cast<Rank>(at) : chosen[at];
    if (!fs::exists(store::rank_file_path(path_, rank))) return false;
  }
  return true;
}

fs::path RunDirectory::roll_call() const { return fs::absolute(path_ / roll_call_name); }

bool RunDirectory::is_ours() const {
  return read_small_file(path_ / store::run_id_name) == run_id_;
}

void RunDirectory::refuse_earlier_run() const {
  throw Error(path_.string() + " holds an earlier run; choose another with -o, or add --force" +
              (is_in_use() ? " if that run has ended" : ""));
}

void RunDirectory::take_over(bool force) const {
  if (!force && (is_in_use() || holds_a_run(path_))) refuse_earlier_run();
  remove_run(path_);
  const fs::path id_path = path_ / store::run_id_name;
  const UniqueFd file(open(id_path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file || write(file.get(), run_id_.data(), run_id_.size()) < 0) {
    throw os_error("cannot write to " + path_.string());
  }
}

void RunDirectory::enter() const {
  // A rank that is already done may remove the parent directory between these two steps.
  for (int attempt = 0;; ++attempt) {
    mkdir(presence_.parent_path().c_str(), 0777);
    if (mkdir(presence_.c_str(), 0777) == 0 || errno == EEXIST) return;
    if (errno != ENOENT || attempt == 100) throw os_error("cannot write to " + path_.string());
  }
}

bool RunDirectory::leave() const {
  rmdir(presence_.c_str());
  if (rmdir(presence_.parent_path().c_str()) != 0) return false;
  std::error_code ignored;
  fs::remove_all(path_ / roll_call_name, ignored);
  return true;
}

bool RunDirectory::is_in_use() const { return access(presence_.parent_path().c_str(), F_OK) == 0; }

void RunDirectory::abandon() const {
  empty_scratch();
  if (!leave() || holds_a_run(path_)) return;
  unlink((path_ / store::run_id_name).c_str());
  Attempts::forget(path_);
  if (created_) rmdir(path_.c_str());
}

}  // namespace tcmpi::launcher
