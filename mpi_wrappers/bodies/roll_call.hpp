#pragma once

#include <string>
#include <utility>

#include "base/units.hpp"

namespace tcmpi::mpi {

/// Decides whether the ranks may exchange messages of tcmpi's own, which would hang the job if
/// any rank ran without tcmpi. It works through symbolic links in a directory: each rank leaves
/// one before MPI_Init, and afterwards all obey the one verdict link that got made first. Stale
/// listings and directories that are not shared can only give a "no".
class RollCall {
 public:
  /// An empty `directory` turns it off.
  explicit RollCall(std::string directory) : directory_(std::move(directory)) {}

  /// False where this process must keep out: the directory is of no use, or of an earlier job.
  [[nodiscard]] bool answer(Rank launcher_rank, const std::string& clock) const;

  /// The same, and false also where the file system stays silent for this long.
  [[nodiscard]] bool answer_within(Nanos patience, Rank launcher_rank,
                                   const std::string& clock) const;

  /// True where all ranks answered and they have more than one clock between them.
  [[nodiscard]] bool agrees_to_probe(Rank rank, int world_size) const;

 private:
  [[nodiscard]] std::string marker(Rank rank) const;
  [[nodiscard]] bool all_here_on_several_clocks(int world_size) const;

  std::string directory_;
};

}  // namespace tcmpi::mpi
