#pragma once

#include <map>

#include "records/batch.hpp"

namespace tcmpi::state {

/// A state in the making, with strings of its own.
struct StateRows : record::Batch {
  StringId intern(std::string_view text) {
    if (text.empty()) return 0;
    const auto [entry, is_new] = ids.try_emplace(std::string(text), strings.size() + 1);
    if (is_new) strings.emplace_back(entry->second, text);
    return entry->second;
  }

  [[nodiscard]] Nanos time_since(Ticks start) const {
    const double ticks = static_cast<double>(raw(now)) - static_cast<double>(raw(start));
    return static_cast<Nanos>(std::clamp(ticks * nanos_per_tick, 0.0, 1e18));
  }

  Ticks now{};
  double nanos_per_tick = 1;
  std::map<std::string, StringId> ids;
};

}  // namespace tcmpi::state
