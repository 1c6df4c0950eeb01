#pragma once

#include "call.hpp"

namespace tcmpi::mpi {

/// Runs before MPI_Init in any process, recorded or not.
void prepare_start() noexcept;

bool answer_roll_call(Call& call) noexcept;
void record_start(Call& call, bool answered_roll_call);

template <class Run>
int start_mpi(Call& call, Run run) {
  const bool answered = answer_roll_call(call);
  return call.then(run(), [&] { record_start(call, answered); });
}

template <class Run>
int finish_mpi(Call& call, Run run) {
  collector::record_modules(call.recorder());
  return call.then(
      run(), [&] { call.recorder().note(record::Source::mpi, record::SourceState::finished); });
}

}  // namespace tcmpi::mpi
