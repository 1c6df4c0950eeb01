// What --fail-on asks of the second run.
#pragma once

#include "diff/profile.hpp"

namespace tcmpi::diff {

struct Limit {
  enum class Subject : std::uint8_t { elapsed, items, efficiency, finding };

  std::string text;  ///< as the user wrote it
  Subject subject = Subject::elapsed;
  std::vector<Kind> kinds{};
  std::string name{};  ///< empty for every item of those kinds
  bool in_percent = false;
  double amount = 0;  ///< percent, or nanoseconds
};

/// Throws a usage error that shows the right form.
Limit parse_limit(const std::string& text);

}  // namespace tcmpi::diff
