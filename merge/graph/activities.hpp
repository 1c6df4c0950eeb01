// What a track spends its own time on. The same activity has the same id on all ranks.
#pragma once

#include <map>

#include "analyses/scope.hpp"
#include "base/flat_map.hpp"

namespace tcmpi::graph {

using ActivityId = std::uint32_t;
constexpr ActivityId no_activity = 0;  ///< of the kind `unrecorded`

enum class Kind : std::uint8_t {
  unrecorded,
  host,
  mpi,            ///< a call that moves data, once its partners are there
  mpi_unmatched,  ///< one whose partners are not known, so that it may hold a wait
  mpi_other,
  cuda_call,
  queue,  ///< GPU work that could start, and has not. From here on they are the GPU's
  kernel,
  copy,
  nccl,
  nccl_unmatched,
};

constexpr bool may_hide_a_wait(Kind kind) {
  return kind == Kind::unrecorded || kind == Kind::mpi_unmatched || kind == Kind::nccl_unmatched;
}

/// Texts are empty where there is none.
struct Activity {
  Kind kind = Kind::unrecorded;
  std::string name;   ///< for host work, the call that follows it
  std::string range;  ///< the innermost; that of the launch for GPU work
  std::string place;  ///< of an MPI call

  [[nodiscard]] const char* kind_name() const;
  /// Such as "host work in range load".
  [[nodiscard]] std::string in_words() const;
};

class Activities {
 public:
  /// Stands for a range's name, with numbered ones folded; 0 for none.
  using RangeId = std::uint32_t;

  explicit Activities(const timeline::Timeline& timeline);

  [[nodiscard]] RangeId range_of(const timeline::Range& range) const {
    return folded_[slot_of(range.name)];
  }
  [[nodiscard]] const std::string& range_name(RangeId range) const { return range_names_[range]; }
  [[nodiscard]] RangeId range_of(ActivityId id) const { return ranges_[id]; }

  /// Of the program's own ranges, not NCCL's, and no mere mark.
  [[nodiscard]] bool is_programs(const timeline::Range& range) const {
    return range.kind != record::RangeKind::mark && !nccl_domain_.has(range.domain);
  }

  ActivityId of(Kind kind, StringId name, RangeId range, std::uint32_t place = 0);
  ActivityId of(const timeline::Copy& copy, RangeId range);
  std::uint32_t place_of(Rank rank, std::uint64_t site) { return sites_[{rank, site}]; }

  [[nodiscard]] std::size_t size() const { return all_.size(); }
  [[nodiscard]] Kind kind(ActivityId id) const { return kinds_[id]; }
  [[nodiscard]] const Activity& operator[](ActivityId id) const { return all_[id]; }

 private:
  /// A damaged file may name a string that it does not have.
  [[nodiscard]] std::size_t slot_of(StringId name) const {
    return std::min<std::size_t>(name, folded_.size() - 1);
  }
  void fold_ranges();
  void add(Kind kind, std::string name, RangeId range, std::uint32_t place);

  const timeline::Timeline& timeline_;
  timeline::StringSet nccl_domain_;
  std::vector<RangeId> folded_;  ///< by string
  std::vector<std::string> range_names_{""};
  std::vector<std::string> places_{""};
  FlatMap<std::pair<Rank, std::uint64_t>, std::uint32_t> sites_;
  FlatMap<std::tuple<Kind, std::uint32_t, RangeId, std::uint32_t>, bool> ids_;
  std::vector<Activity> all_;
  std::vector<Kind> kinds_;
  std::vector<RangeId> ranges_;
};

}  // namespace tcmpi::graph
