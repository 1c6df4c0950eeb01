#pragma once

#include "analyses/scope.hpp"
#include "base/flat_map.hpp"

namespace tcmpi::analyses {

/// The statistics of one function, kernel or kind of copy.
struct Activity {
  std::uint64_t calls = 0;
  Nanos total = 0;
  Nanos shortest = INT64_MAX;
  Nanos longest = 0;
  FlatMap<std::tuple<Rank>, Nanos> by_rank;

  void add(Rank rank, Nanos duration) { add(rank, 1, duration, duration, duration); }
  void add(Rank rank, std::uint64_t count, Nanos time, Nanos least, Nanos most) {
    calls += count;
    total += time;
    shortest = std::min(shortest, least);
    longest = std::max(longest, most);
    by_rank[{rank}] += time;
  }
  void add(const timeline::ActivityTotal& sum) {
    add(sum.rank, sum.calls, sum.time, sum.shortest, sum.longest);
  }
};

/// Builds a table with the columns that all activities share, longest total first.
class ActivityTable {
 public:
  /// Imbalance is taken over the ranks in the scope on which `source` was recorded.
  ActivityTable(const Scope& scope, record::SourceState timeline::Process::*source);

  /// `extra` holds a value for each of the columns that finish() will be given.
  void add(const std::string& name, const Activity& activity,
           std::vector<tables::Value> extra = {});

  tables::Table finish(const std::string& name, const std::string& title,
                       const std::vector<tables::Column>& extra = {});

 private:
  struct Row {
    std::string name;
    const Activity* activity;
    std::vector<tables::Value> extra;
  };

  double ranks_ = 0;
  std::vector<Row> rows_;
};

}  // namespace tcmpi::analyses
