#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/posix.hpp"
#include "base/units.hpp"

namespace tcmpi::launcher {

/// One tcmpi's own directory on its node's disk, which the run links to for as long as it exists.
class Scratch {
 public:
  /// Makes it below `root`. Throws where it cannot, and then leaves nothing behind.
  Scratch(const std::filesystem::path& root, std::filesystem::path run, Rank rank);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Moves the journals that are left into the run, and removes the directory. Throws where one
  /// stays, saying where.
  void empty() const;

 private:
  std::filesystem::path run_;
  std::filesystem::path link_;
  std::filesystem::path path_;
  UniqueFd lock_;  ///< tells `gather` that this tcmpi lives
};

/// Across file systems too, and so that `to` is never seen in part. A failure leaves `from`.
void move_file(const std::filesystem::path& from, const std::filesystem::path& to);

struct Gathered {
  std::size_t files = 0;
  std::size_t at_work = 0;  ///< tcmpis that are alive, and so keep their files
  std::vector<std::string> failures;
};

/// Moves into the run what its dead tcmpis have left on this host.
Gathered gather(const std::filesystem::path& run);

/// Copies the run's journals from this host as they are now, be their writers dead or alive.
Gathered gather_copies(const std::filesystem::path& run, const std::filesystem::path& into);

}  // namespace tcmpi::launcher
