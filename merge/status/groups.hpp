#pragma once

#include "status/job.hpp"
#include "tables/table.hpp"

namespace tcmpi::status {

/// The ranks by the call that they are in and the line that made it, the smallest group first.
tables::Table group_table(const Job& job);

}  // namespace tcmpi::status
