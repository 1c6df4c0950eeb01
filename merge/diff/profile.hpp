// What a comparison keeps of one run, so that its timeline can go before the other is read.
#pragma once

#include <array>
#include <map>

#include "analyses/scope.hpp"

namespace tcmpi::diff {

enum class Kind : std::uint8_t { kernel, copy, cuda_call, mpi_call, nccl, range };
inline constexpr std::array kinds{Kind::kernel,   Kind::copy, Kind::cuda_call,
                                  Kind::mpi_call, Kind::nccl, Kind::range};
inline constexpr std::array kind_names{"kernel", "copy", "cuda_call", "mpi_call", "nccl", "range"};

constexpr const char* name_of(Kind kind) { return kind_names[static_cast<std::size_t>(kind)]; }

/// A row of the report, with its sums over the ranks.
struct Item {
  std::string name;
  std::string domain;
  std::optional<std::int64_t> calls;
  std::optional<Nanos> time;
  std::optional<Nanos> kernel_time;
};

struct Items {
  std::vector<Item> rows;
  int ranks = 0;  ///< that the sums are over
  std::optional<std::string> why_unmeasured;
  bool used = true;  ///< false where no rank showed any sign of the source
};

struct Profile {
  std::string path;
  /// Only `run`, `findings` and the efficiencies.
  tables::Report report;
  std::map<Kind, Items> items;

  [[nodiscard]] const tables::Table& run() const { return report.table("run"); }
  [[nodiscard]] bool complete() const { return run().get<bool>(0, "complete"); }
  [[nodiscard]] bool has_pauses() const {
    const Nanos window = run().get<Nanos>(0, "to_ns") - run().get<Nanos>(0, "from_ns");
    return elapsed().value_or(window) < window;
  }
  [[nodiscard]] std::int64_t ranks() const { return run().get<std::int64_t>(0, "ranks"); }
  [[nodiscard]] std::optional<Nanos> elapsed() const;
  /// A share in the table `efficiency.TREE`.
  [[nodiscard]] std::optional<double> efficiency(const std::string& tree,
                                                 const std::string& key) const;
  /// The tree that the run is judged by.
  [[nodiscard]] const std::string& basis() const {
    return report.table("efficiency").get<std::string>(0, "basis");
  }
};

/// A is the run before, and B the run after.
struct Runs {
  Profile a;
  Profile b;

  [[nodiscard]] std::array<std::pair<std::string, const Profile*>, 2> labelled() const {
    return {{{"A", &a}, {"B", &b}}};
  }

  /// A wait that is not recorded counts as useful, so the hosts' efficiencies compare only then.
  [[nodiscard]] bool see_the_same_waits() const;
};

Profile take_profile(const timeline::Timeline& timeline, const analyses::Selection& selection,
                     const std::string& path);

}  // namespace tcmpi::diff
