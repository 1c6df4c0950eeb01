// The tables of `tcmpi status`. docs/status.md explains them.
#pragma once

#include "status/job.hpp"
#include "tables/table.hpp"

namespace tcmpi::status {

constexpr Nanos default_patience = 2 * second;
/// Ranks are seen up to 200 ms apart, so a shorter wait says nothing.
constexpr Nanos least_patience = 500 * millisecond;

/// A wait counts once it has lasted `patience`.
tables::Report examine(const Job& job, Nanos patience);

}  // namespace tcmpi::status
