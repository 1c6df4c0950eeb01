#pragma once

#include "diff/changes.hpp"
#include "diff/limit.hpp"

namespace tcmpi::diff {

/// A row for each thing that breaks a limit, and for each reason that one cannot be checked.
/// Throws a usage error for a name that is known to be in neither run.
tables::Table failure_table(const Runs& runs, const Changes& changes,
                            const std::vector<Limit>& limits);

}  // namespace tcmpi::diff
