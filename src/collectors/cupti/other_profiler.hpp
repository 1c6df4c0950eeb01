#pragma once

#include "collectors/cupti/cupti_library.hpp"
#include "records/cuda.hpp"

namespace tcmpi::cupti {

/// CUPTI serves one client, and the program may have its own, such as PyTorch's profiler. One that
/// subscribes is refused by CUPTI. One that only registers buffers wins, and nothing says so.
/// This notes either, and calls `step_aside` before the second. `cupti` must stay alive.
void watch_for_other_profiler(const Library& cupti, void (*step_aside)());

/// A takeover from a library that was loaded later shows only in that calls are made whose records
/// never come. One thread at a time notes those delivered; the check follows the last flush.
void note_call_made(record::Correlation call) noexcept;
void note_call_delivered(record::Correlation call) noexcept;
void check_for_takeover() noexcept;

/// Where CUPTI withholds no buffer, this means that another profiler gets the records.
bool calls_are_missing() noexcept;

}  // namespace tcmpi::cupti
