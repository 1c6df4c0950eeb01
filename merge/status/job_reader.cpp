#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <deque>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/posix.hpp"
#include "base/text.hpp"
#include "checks/recording_check.hpp"
#include "status/job.hpp"
#include "store/rank_file.hpp"
#include "store/rank_state.hpp"
#include "store/run_files.hpp"
#include "store/scratch_links.hpp"

namespace tcmpi::status {
namespace {

namespace fs = std::filesystem;

// A tcmpi writes five times a second, but a file server's client may keep that for half a minute.
constexpr Nanos longest_silence = 45 * second;
constexpr int tries_for_a_tail = 20;
constexpr useconds_t pause_between_tries = 7'000;
constexpr std::size_t most_files_to_name = 5;

bool exists(std::int64_t pid) {
  if (pid <= 0 || pid > INT32_MAX || (kill(static_cast<pid_t>(pid), 0) != 0 && errno == ESRCH)) {
    return false;
  }
  // In a container, nobody may ever reap it.
  const std::string state = read_small_file(fmt::format("/proc/{}/stat", pid));
  const std::size_t name_end = state.rfind(')');
  return name_end == std::string::npos || !state.substr(name_end).starts_with(") Z");
}

Life life_of_one_that_ended(const Process& process) {
  const RankInfo& info = process.info;
  const bool exited = info.ending == ending::exited;
  const bool left_mpi_open = info.mpi_thread != 0 && process.state().finished_mpi == 0 &&
                             !process.rows<record::ProcessState>().empty();
  if (exited && info.exit_code == 0 && !left_mpi_open) return Life::finished;
  // A launcher may signal the program before its tcmpi.
  const bool asked = process.state().signal != 0 ||
                     (!exited && (info.exit_code == SIGTERM || info.exit_code == SIGINT));
  return asked ? Life::stopped : Life::failed;
}

class Reader {
 public:
  explicit Reader(fs::path run) : run_(std::move(run)) {}

  Job read() {
    read_journals();
    // Listed anew, as a journal may have become a rank file meanwhile.
    for (const fs::path& path : store::list_run_files(run_).rank_files) {
      attempt(path, [&] { add(path, store::read_rank_state(path), Kind::rank_file); });
    }
    choose_processes();
    warn();
    return std::move(job_);
  }

 private:
  enum class Kind : std::uint8_t { tail, journal_without_tail, rank_file };

  template <class Read>
  void attempt(const fs::path& path, Read read) {
    try {
      read();
    } catch (const Error& error) {
      // An empty rank file was only reserved, and its journal is still there.
      struct stat file {};
      const bool matters =
          lstat(path.c_str(), &file) == 0 && (file.st_size > 0 || !store::rank_in_name(path));
      if (matters) failures_.emplace_back(error.what());
    }
  }

  [[nodiscard]] std::vector<fs::path> list_journals() const {
    std::vector<fs::path> journals = store::list_run_files(run_).journals;
    std::error_code error;
    for (fs::directory_iterator link(store::scratch_links_of_this_host(run_), error), end;
         !error && link != end; link.increment(error)) {
      try {
        std::ranges::move(store::list_run_files(link->path()).journals,
                          std::back_inserter(journals));
      } catch (const Error&) {
        continue;  // its rank has just ended
      }
    }
    return journals;
  }

  void read_journals() {
    std::vector<fs::path> left = list_journals();
    for (int tries = 0; tries < tries_for_a_tail && !left.empty(); ++tries) {
      if (tries > 0) usleep(pause_between_tries);
      std::erase_if(left, [&](const fs::path& path) {
        bool settled = true;
        attempt(path, [&] {
          auto tail = store::read_journal_tail(path);
          settled = tail.has_value();
          if (tail) add(path, std::move(*tail), Kind::tail);
        });
        return settled;
      });
    }
    for (const fs::path& path : left) {
      attempt(path,
              [&] { add(path, store::read_journal_state(path), Kind::journal_without_tail); });
    }
  }

  void add(const fs::path& path, store::Snapshot snapshot, Kind kind) {
    checks::check_rank(path, snapshot.info);
    Process& process = found_.emplace_back();
    static_cast<store::Snapshot&>(process) = std::move(snapshot);
    const Nanos now = read_clock(CLOCK_REALTIME);
    Nanos seen = std::clamp<Nanos>(process.state().realtime, 0, now);
    // The date is by the file server's clock, which may be nearer to this one than the node's.
    if (struct stat file{}; kind != Kind::rank_file && stat(path.c_str(), &file) == 0) {
      seen = std::max(seen, std::clamp<Nanos>(file.st_mtim.tv_sec, 0, now / second) * second);
    }
    if (seen != 0) process.seen_ago = now - seen;
    process.life = life_of(process, kind);
  }

  [[nodiscard]] Life life_of(const Process& process, Kind kind) const {
    const RankInfo& info = process.info;
    const record::ThreadState* thread = process.telling_thread();
    if (thread != nullptr && thread->needs == record::Needs::abort) return Life::failed;
    if (info.ending != ending::unknown) return life_of_one_that_ended(process);
    // Its tcmpi still waits for the script that started it.
    if (kind == Kind::tail && process.rows<record::ProcessState>().empty()) return Life::finished;
    const bool is_here = info.host == host_;
    if (kind == Kind::rank_file || (is_here && !exists(info.pid))) return Life::killed;
    const bool writes = process.seen_ago.value_or(INT64_MAX) < longest_silence &&
                        (!is_here || exists(info.parent_pid));
    return writes ? Life::running : Life::silent;
  }

  /// The run that the directory was made for if it has files here, or else the one that has most.
  [[nodiscard]] std::string choose_run_id() const {
    std::map<std::string, int> files;
    for (const Process& process : found_) ++files[process.info.run_id];
    std::string own = read_small_file(run_ / store::run_id_name);
    if (files.contains(own)) return own;
    return std::ranges::max_element(files, {}, [](const auto& run) { return run.second; })->first;
  }

  /// A rank may have helpers, and earlier programs or attempts. The one at work now speaks for it.
  void choose_processes() {
    if (found_.empty()) {
      const auto elsewhere = store::describe_scratch_links(run_);
      if (!failures_.empty()) throw Error("no rank file is usable: " + failures_.front());
      throw Error(elsewhere ? *elsewhere + copy_hint
                            : run_.string() + " holds no rank files of tcmpi yet");
    }
    const std::string run_id = choose_run_id();
    if (const std::size_t strays = std::erase_if(
            found_, [&](const Process& process) { return process.info.run_id != run_id; })) {
      job_.warnings.push_back(counted(strays, "file") + " of another run left out");
    }
    const auto claim = [](const Process& process) {
      const bool uses_mpi = process.info.mpi_thread != 0 || process.is_starting_mpi();
      const bool communicates = uses_mpi || !process.rows<record::CommunicatorState>().empty();
      return std::tuple(-process.rank(), communicates, process.life == Life::running,
                        process.info.world_size, process.state().realtime);
    };
    std::vector<Process*> order;
    for (Process& process : found_) order.push_back(&process);
    std::ranges::stable_sort(order, std::greater(),
                             [&](const Process* one) { return claim(*one); });
    for (Process* process : order) {
      if (!job_.processes.empty() && job_.processes.back().rank() == process->rank()) continue;
      job_.size = std::max(job_.size, static_cast<Rank>(process->info.world_size));
      job_.live = job_.live || process->life == Life::running;
      job_.processes.push_back(std::move(*process));
    }
  }

  void warn() {
    if (failures_.size() > most_files_to_name) {
      const std::size_t more = failures_.size() - most_files_to_name;
      failures_.resize(most_files_to_name);
      failures_.push_back(counted(more, "more file") + " cannot be read");
    }
    job_.warnings.insert(job_.warnings.end(), failures_.begin(), failures_.end());
    std::vector<int> without_state;
    for (const Process& process : job_.processes) {
      if (process.life != Life::finished && process.rows<record::ProcessState>().empty()) {
        without_state.push_back(process.rank());
      }
    }
    if (!without_state.empty()) {
      job_.warnings.push_back(name_ranks(without_state) +
                              ": the file does not say where it was; it is cut short, from an "
                              "earlier tcmpi, or of a process that was not in MPI or NCCL");
    }
    const std::vector<int> absent = job_.ranks_without_file();
    if (absent.empty()) return;
    job_.warnings.push_back(name_ranks(absent) + ": no usable file");
    const auto elsewhere = store::describe_scratch_links(run_);
    if (elsewhere) job_.warnings.push_back(*elsewhere + copy_hint);
    job_.has_every_file =
        !elsewhere && failures_.empty() && job_.processes.front().info.chosen_ranks.empty();
  }

  static constexpr const char* copy_hint = "; while the job runs, add `--copy DIR` and look at DIR";

  fs::path run_;
  std::string host_ = host_name();
  std::deque<Process> found_;
  std::vector<std::string> failures_;
  Job job_;
};

}  // namespace

Job read_job(const fs::path& run) { return Reader(run).read(); }

}  // namespace tcmpi::status
