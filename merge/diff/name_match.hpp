#pragma once

#include "diff/changes.hpp"
#include "diff/limit.hpp"

namespace tcmpi::diff {

/// The changes that a limit is about, largest first. Its name is taken as a glob only where
/// nothing has exactly that name, since C++ names are full of stars.
std::vector<const Change*> changes_under(const Limit& limit, const Changes& changes);

}  // namespace tcmpi::diff
