#include "launcher/scratch.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <array>
#include <csignal>

#include "base/error.hpp"
#include "base/text.hpp"
#include "store/run_files.hpp"
#include "store/scratch_links.hpp"

namespace tcmpi::launcher {
namespace {

namespace fs = std::filesystem;

constexpr const char* directory_prefix = "tcmpi-scratch-";
constexpr std::size_t copy_buffer_size = 4UL << 20;  // parallel file systems like large writes

/// Only that many, as a live journal grows. False, with errno set, where they could not be copied.
bool copy_bytes(const UniqueFd& from, const UniqueFd& to, off_t size) {
  std::vector<char> buffer(std::min<std::size_t>(size, copy_buffer_size));
  for (off_t done = 0; done < size;) {
    const ssize_t got = pread(from.get(), buffer.data(), buffer.size(), done);
    if (got == 0) break;
    const ssize_t put = got < 0 ? got : pwrite(to.get(), buffer.data(), got, done);
    if (put < 0 && errno != EINTR) return false;
    done += std::max<ssize_t>(put, 0);
  }
  return true;
}

void copy_whole(const fs::path& from, const fs::path& to) {
  const fs::path part = store::unfinished_path(to);
  const UniqueFd source(open(from.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat state {};
  if (!source || fstat(source.get(), &state) != 0) throw os_error("cannot read " + from.string());
  const UniqueFd target(open(part.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  // A file server may refuse the data only when it is flushed, and the source goes after that.
  const bool written = target && copy_bytes(source, target, state.st_size) &&
                       (fsync(target.get()) == 0 || errno == EINVAL);
  // A journal's date says when its writer was last alive.
  if (written) futimens(target.get(), std::array{state.st_atim, state.st_mtim}.data());
  if (!written || rename(part.c_str(), to.c_str()) != 0) {
    const int cause = errno;
    unlink(part.c_str());
    throw os_error("cannot write " + to.string(), cause);
  }
}

void make_link(const fs::path& link, const fs::path& target) {
  // A rank that is already done may remove the directories between these steps.
  for (int attempt = 0;; ++attempt) {
    mkdir(link.parent_path().parent_path().c_str(), 0777);
    mkdir(link.parent_path().c_str(), 0777);
    if (symlink(target.c_str(), link.c_str()) == 0) return;
    if (errno != ENOENT || attempt == 100) throw os_error("cannot write " + link.string());
  }
}

void remove_link(const fs::path& link) {
  unlink(link.c_str());
  if (rmdir(link.parent_path().c_str()) == 0) rmdir(link.parent_path().parent_path().c_str());
}

/// Returns the number of journals. A rank file in scratch is a by-product: its journal stays until
/// the file has arrived.
std::size_t move_journals_and_remove(const fs::path& directory, const fs::path& run,
                                     const fs::path& link) {
  const store::RunFiles files = store::list_run_files(directory);
  for (const auto* list : {&files.rank_files, &files.unfinished}) {
    for (const fs::path& file : *list) unlink(file.c_str());
  }
  try {
    for (const fs::path& journal : files.journals) move_file(journal, run / journal.filename());
  } catch (const Error& error) {
    throw Error(
        fmt::format("{}; the recording stays in {} on {}, where `tcmpi --gather {}` gets it",
                    error.what(), directory.string(), host_name(), shell_word(run.string())));
  }
  rmdir(directory.c_str());
  remove_link(link);
  return files.journals.size();
}

bool is_at_work(const UniqueFd& directory, const std::string& link_name) {
  if (flock(directory.get(), LOCK_EX | LOCK_NB) == 0) return false;
  if (errno == EWOULDBLOCK) return true;
  // This file system has no locks.
  const auto pid = parse_integer(link_name.substr(link_name.find('-') + 1));
  return pid > 0 && (kill(static_cast<pid_t>(*pid), 0) == 0 || errno == EPERM);
}

/// Calls `take(directory, link, gathered)` for each of the run's directories on this host.
template <class Take>
Gathered for_each_directory(const fs::path& run, Take take) {
  if (!fs::is_directory(run)) throw Error(run.string() + " is not a run's directory");
  std::error_code none;
  const std::vector<fs::path> links(
      fs::directory_iterator(store::scratch_links_of_this_host(run), none), {});
  Gathered gathered;
  for (const fs::path& link : links) {
    try {
      const fs::path directory = read_link(link);
      if (directory.empty()) continue;  // its rank has just ended
      if (!directory.filename().native().starts_with(directory_prefix)) {
        throw Error(link.string() + " leads to no scratch directory of tcmpi's");
      }
      take(directory, link, gathered);
    } catch (const Error& error) {
      if (!read_link(link).empty()) gathered.failures.emplace_back(error.what());
    }
  }
  return gathered;
}

}  // namespace

Scratch::Scratch(const fs::path& root, fs::path run, Rank rank)
    : run_(std::move(run)),
      link_(store::scratch_links_of_this_host(run_) / fmt::format("{}-{}", rank, getpid())) {
  std::error_code error;
  fs::create_directories(root, error);
  std::string name = fs::absolute(root) / fmt::format("{}{}-XXXXXX", directory_prefix, rank);
  if (error || mkdtemp(name.data()) == nullptr) {
    throw os_error(fmt::format("cannot write to {} on {}", root.string(), host_name()),
                   error ? error.value() : errno);
  }
  path_ = name;
  lock_ = UniqueFd(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  flock(lock_.get(), LOCK_EX | LOCK_NB);
  try {
    make_link(link_, path_);
  } catch (const Error&) {
    rmdir(path_.c_str());
    throw;
  }
}

void Scratch::empty() const { move_journals_and_remove(path_, run_, link_); }

void move_file(const fs::path& from, const fs::path& to) {
  if (rename(from.c_str(), to.c_str()) == 0) return;
  copy_whole(from, to);
  unlink(from.c_str());
}

Gathered gather(const fs::path& run) {
  return for_each_directory(
      run, [&](const fs::path& directory, const fs::path& link, Gathered& gathered) {
        const UniqueFd lock(open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
        if (!lock) throw os_error("cannot read " + directory.string() + " on " + host_name());
        if (is_at_work(lock, link.filename())) {
          ++gathered.at_work;
        } else {
          gathered.files += move_journals_and_remove(directory, run, link);
        }
      });
}

Gathered gather_copies(const fs::path& run, const fs::path& into) {
  return for_each_directory(
      run, [&](const fs::path& directory, const fs::path& /*link*/, Gathered& gathered) {
        for (const fs::path& journal : store::list_run_files(directory).journals) {
          copy_whole(journal, into / journal.filename());
          ++gathered.files;
        }
      });
}

}  // namespace tcmpi::launcher
