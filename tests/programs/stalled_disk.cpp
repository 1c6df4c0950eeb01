// Preloaded, it holds up the calls in $STALL_CALLS on files below $STALL_BELOW, for as long as the
// named pipe $STALL_PIPE exists and has no writer, or else each for
// $STALL_MS.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

template <class Function>
Function* after_stall(const char* call, const std::string& path) {
  const int before = errno;
  if (variable("STALL_CALLS").find(call) != std::string::npos &&
      path.starts_with(variable("STALL_BELOW"))) {
    const int pipe = open(variable("STALL_PIPE").c_str(), O_RDONLY | O_CLOEXEC);
    if (pipe >= 0) close(pipe);
    usleep(1000 * std::atoi(variable("STALL_MS").c_str()));
  }
  errno = before;
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, call));
}

std::string path_of(int descriptor) {
  std::array<char, 4096> path{};
  const std::string link = "/proc/self/fd/" + std::to_string(descriptor);
  return readlink(link.c_str(), path.data(), path.size() - 1) > 0 ? path.data() : "";
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved
ssize_t pwrite(int descriptor, const void* bytes, size_t count, off_t offset) {
  return after_stall<decltype(pwrite)>("pwrite", path_of(descriptor))(descriptor, bytes, count,
                                                                      offset);
}

int mkdir(const char* path, mode_t mode) noexcept {
  return after_stall<decltype(mkdir)>("mkdir", path)(path, mode);
}

int symlink(const char* target, const char* path) noexcept {
  return after_stall<decltype(symlink)>("symlink", path)(target, path);
}

int rename(const char* from, const char* to) noexcept {
  return after_stall<decltype(rename)>("rename", to)(from, to);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
