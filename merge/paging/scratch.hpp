#pragma once

#include <string>
#include <vector>

namespace tcmpi::paging {

/// Nameless files, so that nothing is left behind however the process ends.
class Scratch {
 public:
  /// The directories are tried in this order.
  explicit Scratch(std::vector<std::string> directories) : directories_(std::move(directories)) {}

  /// Maps a new file over these addresses. False where no directory has room, which the user is
  /// told once. The disk's blocks are reserved, as a write into a full one would be SIGBUS.
  bool map(void* address, std::size_t size);

 private:
  std::vector<std::string> directories_;
  bool has_failed_ = false;
};

/// The temporary directories that are no RAM disks, and then the run's own.
std::vector<std::string> usual_scratch_directories(const std::string& run);

}  // namespace tcmpi::paging
