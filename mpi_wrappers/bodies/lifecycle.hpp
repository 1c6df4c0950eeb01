// The calls that start, pause and end the recording of MPI.
#pragma once

#include "bodies/library.hpp"
#include "entry/call.hpp"

namespace tcmpi::mpi {

bool answer_roll_call(Call& call) noexcept;
void record_start(Call& call, bool answered_roll_call);
void record_session_start(Call& call, Word session);

/// `session` is 0 for MPI_Finalize.
void record_finish(Call& call, Word session);

/// Slurm and MPICH answer an abort by killing tcmpi too.
void prepare_abort(Call& call, int code) noexcept;

void obey_control(Call& call, int level);

template <class Run>
int start_mpi(Call& call, Run run) {
  call.record_even_in_pause();
  const bool answered = answer_roll_call(call);
  return call.then(run(), [&] { record_start(call, answered); });
}

template <class Run, class Session>
int start_session(Call& call, Run run, const Session* made) {
  return call.then(run(), [&] { record_session_start(call, as_word(*made)); });
}

template <class Run>
int finish_mpi(Call& call, Run run) {
  call.record_even_in_pause();
  collector::record_modules(call.recorder());
  return call.then(run(), [&] { record_finish(call, 0); });
}

template <class Run, class Session>
int finish_session(Call& call, Run run, const Session* session) {
  const Word handle = session != nullptr ? as_word(*session) : 0;
  return call.then(run(), [&] { record_finish(call, handle); });
}

template <class Run>
int abort_job(Call& call, Run run, int code) {
  prepare_abort(call, code);
  return call.returned(run());
}

template <class Run>
int control_recording(Call& call, Run run, int level) {
  return call.then(run(), [&] { obey_control(call, level); });
}

}  // namespace tcmpi::mpi
