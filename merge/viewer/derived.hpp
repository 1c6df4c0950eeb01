// The viewer's part of timeline.h5, under /derived. It can be made again from the rest.
#pragma once

#include "analyses/analysis.hpp"
#include "lanes/marks.hpp"
#include "store/hdf5_file.hpp"

namespace tcmpi::viewer {

struct RankLanes {
  Rank rank;
  std::string json;
  std::vector<lanes::PageRef> roots;
};

/// What report.html is made from, besides the pages.
struct Derived {
  std::string summary;           ///< a JSON object
  std::vector<RankLanes> ranks;  ///< the whole job's lanes, and then each rank's
  std::vector<analyses::Example> examples;
};

Derived write_derived(const analyses::Analysis& analysis, const tables::Report& report,
                      store::Hdf5Output& file);

/// Holds the file open, so a later merge does not disturb it. Threads may read at once.
class DerivedFile {
 public:
  /// Nothing where the file has no such part, has another tcmpi's, or cannot be read.
  static std::optional<DerivedFile> open(const std::filesystem::path& path);

  /// Nothing where that is no page, or a damaged one.
  [[nodiscard]] std::optional<std::string> page(std::uint64_t address, std::uint64_t size) const;

  /// Has the system start to read it.
  void read_ahead(std::uint64_t address, std::uint64_t size) const;

  std::string summary;
  std::string ranks;  ///< a JSON list

 private:
  explicit DerivedFile(const std::filesystem::path& path);

  [[nodiscard]] std::optional<store::PlainDatasets::Extent> locate(std::uint64_t address,
                                                                   std::uint64_t size) const;

  store::PlainDatasets datasets_;
  std::map<std::uint64_t, store::PlainDatasets::Extent> batches_;  ///< by address
};

}  // namespace tcmpi::viewer
