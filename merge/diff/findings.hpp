// The findings that only one of two runs has.
#pragma once

#include "diff/profile.hpp"

namespace tcmpi::diff {

struct LoneFinding {
  bool in_b;
  std::size_t row;  ///< in that run's table
  /// Why the other run could not have shown it, if so. It is then neither new nor gone.
  std::optional<std::string> doubt;
};

/// Those of B first. Of several with one id, the largest stands for all.
std::vector<LoneFinding> find_lone_findings(const Runs& runs);

/// Why `run` may lack a finding that `other` would show, if it may.
std::optional<std::string> blind_spot(const Profile& run, const Profile& other,
                                      bool needs_events = true);

}  // namespace tcmpi::diff
