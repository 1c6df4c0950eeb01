#pragma once

#include "diff/limit.hpp"

namespace tcmpi::diff {

/// The tables of `tcmpi diff`.
tables::Report compare(const Runs& runs, const std::vector<Limit>& limits = {});

}  // namespace tcmpi::diff
