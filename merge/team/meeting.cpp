#include "team/meeting.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/job.hpp"

namespace tcmpi::team {

std::uint64_t this_machine() {
  return hash_text(host_name() + " " + slurm_node_name() + " " +
                   read_small_file("/proc/sys/kernel/random/boot_id"));
}

bool Meeting::open() {
  file_ = UniqueFd(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file_ && errno != EEXIST) throw os_error("cannot write " + path_);
  if (file_) leftover_.emplace(path_);
  return static_cast<bool>(file_);
}

void Meeting::invite(const Invitation& invitation) {
  // Other machines of a network file system see it only once it is flushed.
  if (write(file_.get(), &invitation, sizeof invitation) != sizeof invitation ||
      fdatasync(file_.get()) != 0) {
    throw os_error("cannot write " + path_);
  }
}

void Meeting::touch() { futimens(file_.get(), nullptr); }

void Meeting::close() {
  if (!file_) return;
  file_ = {};
  unlink(path_.c_str());
  leftover_.reset();
}

std::optional<Meeting::Look> Meeting::look() const {
  const UniqueFd file(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW));
  if (!file && (errno == ENOENT || errno == ESTALE)) return std::nullopt;
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) throw os_error("cannot read " + path_);
  if ((status.st_mode & S_IWOTH) != 0 || (status.st_uid != geteuid() && geteuid() != 0)) {
    throw Error(path_ + " is not this user's alone");
  }
  Look look{status.st_mtime, std::nullopt};
  if (Invitation found{}; read(file.get(), &found, sizeof found) == sizeof found) {
    found.host.back() = '\0';
    look.invitation = found;
  }
  return look;
}

void Meeting::remove_abandoned() const {
  if (unlink(path_.c_str()) != 0 && errno != ENOENT) throw os_error("cannot remove " + path_);
}

}  // namespace tcmpi::team
