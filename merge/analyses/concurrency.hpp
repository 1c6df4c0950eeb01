#pragma once

#include "analyses/scope.hpp"

namespace tcmpi::analyses {

/// By row of device: the time for which 0, 1, 2, ... of its streams had work running.
std::vector<std::vector<Nanos>> measure_stream_concurrency(const Scope& scope);

}  // namespace tcmpi::analyses
