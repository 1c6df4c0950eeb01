#include "base/posix.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <array>
#include <climits>
#include <memory>

#include "base/text.hpp"

namespace tcmpi {

std::string read_small_file(const std::string& path) {
  // Neither a pipe nor a device that lies under the name may hold tcmpi up.
  constexpr std::size_t most_bytes = 16UL << 20;
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::array<char, 4096> buffer{};
  std::string content;
  for (ssize_t size = 0; file && (size = read(file.get(), buffer.data(), buffer.size())) > 0;) {
    content.append(buffer.data(), size);
    if (content.size() >= most_bytes) break;
  }
  if (content.ends_with('\n')) content.pop_back();
  return content;
}

std::string read_link(const std::string& path) {
  std::array<char, PATH_MAX> buffer{};
  const ssize_t size = readlink(path.c_str(), buffer.data(), buffer.size());
  return {buffer.data(), static_cast<std::size_t>(size > 0 ? size : 0)};
}

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::vector<int> open_descriptors() {
  std::vector<int> descriptors;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir("/proc/self/fd"), closedir);
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    const auto number = parse_integer(entry->d_name);
    if (number && *number != dirfd(listing.get())) descriptors.push_back(static_cast<int>(*number));
  }
  return descriptors;
}

}  // namespace tcmpi
