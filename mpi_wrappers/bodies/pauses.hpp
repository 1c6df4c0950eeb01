// Keeps count of the messages that go by during a pause, so that later ones still find each other.
#pragma once

#include "bodies/state.hpp"

namespace tcmpi::mpi {

void count_skipped(ThreadRecorder& recorder, State& state, const record::MpiPost& post);

/// Writes the counts, and a row for each request of the pause that is still open: it may yet be
/// cancelled, and a wildcard's channel is not known before its end.
void catch_up(ThreadRecorder& recorder, State& state);

}  // namespace tcmpi::mpi
