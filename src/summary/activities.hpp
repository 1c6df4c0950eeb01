#pragma once

#include <unordered_map>

#include "base/hash.hpp"
#include "records/batch.hpp"

namespace tcmpi::summary {

/// The totals of calls, kernels, copies and ranges.
class Activities {
 public:
  /// The total that agrees with `key` in all but its counts and times.
  record::ActivityTotal& find(const record::ActivityTotal& key) {
    const auto [entry, is_new] = totals_.try_emplace(key, key);
    if (is_new) entry->second.shortest = Ticks{INT64_MAX};
    return entry->second;
  }

  void add(const record::ActivityTotal& key, Ticks duration) {
    count(find(key), 1, duration, duration, duration);
  }

  static void count(record::ActivityTotal& total, std::uint64_t calls, Ticks time, Ticks shortest,
                    Ticks longest) {
    total.calls += calls;
    total.time += time;
    total.shortest = std::min(total.shortest, shortest);
    total.longest = std::max(total.longest, longest);
  }

  void write(record::Batch& batch) const {
    for (const auto& entry : totals_) batch.add(entry.second);
  }

 private:
  struct Hash {
    std::size_t operator()(const record::ActivityTotal& key) const noexcept {
      return hash_step(key.site + key.domain, key.name);
    }
  };

  std::unordered_map<record::ActivityTotal, record::ActivityTotal, Hash> totals_;
};

}  // namespace tcmpi::summary
