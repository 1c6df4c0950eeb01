#include "paging/scratch.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/vfs.h>

#include "base/error.hpp"
#include "base/posix.hpp"
#include "base/text.hpp"

namespace tcmpi::paging {
namespace {

// The timeline and other people's files need room too.
constexpr std::size_t share_left_free = 20;
constexpr std::size_t most_left_free = std::size_t{2} << 30;

UniqueFd nameless_file(const std::string& directory) {
  UniqueFd file(open(directory.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  if (file) return file;
  std::string name = directory + "/.tcmpi-scratch-XXXXXX";
  file = UniqueFd(mkostemp(name.data(), O_CLOEXEC));
  if (file) unlink(name.c_str());
  return file;
}

/// 0, or else the errno.
int map_file(const std::string& directory, void* address, std::size_t size) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size) return EFBIG;
  const UniqueFd file = nameless_file(directory);
  struct statfs disk {};
  if (!file || fstatfs(file.get(), &disk) != 0) return errno;
  const std::size_t spare =
      std::min(disk.f_blocks * disk.f_bsize / share_left_free, most_left_free);
  if (disk.f_bavail * disk.f_bsize < size + spare) return ENOSPC;
  if (const int code = posix_fallocate(file.get(), 0, static_cast<off_t>(size)); code != 0) {
    return code;
  }
  const void* mapped =
      mmap(address, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file.get(), 0);
  return mapped == MAP_FAILED ? errno : 0;
}

bool is_on_a_disk(const std::string& directory) {
  struct statfs disk {};
  return statfs(directory.c_str(), &disk) == 0 && disk.f_type != TMPFS_MAGIC &&
         disk.f_type != RAMFS_MAGIC;
}

}  // namespace

bool Scratch::map(void* address, std::size_t size) {
  if (has_failed_) return false;
  std::string causes;
  for (const std::string& directory : directories_) {
    const int code = map_file(directory, address, size);
    if (code == 0) return true;
    causes += std::string(causes.empty() ? "" : "; ") + os_error(directory, code).what();
  }
  has_failed_ = true;
  tell_user("there is no scratch space (" + causes +
            "), so this takes more than --memory; --scratch names another directory");
  return false;
}

std::vector<std::string> usual_scratch_directories(const std::string& run) {
  std::vector<std::string> directories;
  const std::string chosen = environment("TMPDIR");
  for (const std::string& directory : {chosen.empty() ? "/tmp" : chosen, std::string("/var/tmp")}) {
    if (is_on_a_disk(directory)) directories.push_back(directory);
  }
  directories.push_back(run);
  return directories;
}

}  // namespace tcmpi::paging
